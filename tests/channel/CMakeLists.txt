fabosd_suite(channel SOURCES channel.c)
