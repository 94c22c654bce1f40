# Adds to the target fabosd.
target_sources(fabosd PRIVATE
  core/octets.c core/siphash.c
  core/wire.c core/wire_format.c core/wire_input.c core/wire_state.c core/wire_table.c
  unix/entropy.c unix/udp.c unix/udp_address.c unix/wire_udp.c)
