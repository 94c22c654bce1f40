fabosd_suite(fd SOURCES fd.c FAULTS)
