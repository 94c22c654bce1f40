# Adds to the target fabosd.
