fabosd_suite(pages SOURCES common.c map.c)
