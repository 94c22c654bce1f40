name: test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test --full

  freebsd:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: vmactions/freebsd-vm@v1
        with:
          release: "14.3"
          usesh: true
          copyback: false
          # Packages are built on the oldest supported release, which may be newer than this one.
          prepare: >
            env IGNORE_OSVERSION=yes pkg install -y cmake-core cunit hwloc2 jansson ninja pkgconf
            scdoc
          run: scripts/test

  macos:
    runs-on: macos-15
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - run: scripts/test
