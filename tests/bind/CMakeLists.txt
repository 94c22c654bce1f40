fabosd_suite(bind SOURCES common.c process.c thread.c)
