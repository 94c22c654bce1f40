# The layer for a system that has none of its own: plain POSIX, and what feature checks find.
# ../features.cmake lists the features.

fabosd_has_symbol(FABOSD_HAVE_MINHERIT minherit sys/mman.h)
if(FABOSD_HAVE_MINHERIT)
  fabosd_provide(no-fork-pages bsd/no_fork.c)
endif()
