fabosd_suite(shm SOURCES segments.c create.c attach.c open.c lifetime.c names.c format.c)
