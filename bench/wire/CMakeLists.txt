fabosd_benchmark(wire SOURCES wire.c)
