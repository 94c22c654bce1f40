fabosd_suite(cpuset SOURCES format.c members.c model.c parse.c)
fabosd_suite(cpuset_faults SOURCES allocation.c FAULTS)
