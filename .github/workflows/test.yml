name: Test

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: make test ${{ matrix.settings }} on ${{ matrix.runner }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        include:
          - runner: ubuntu-24.04
          - runner: ubuntu-24.04-arm
          - runner: ubuntu-24.04-arm
            settings: ARCH=armv7
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: make test ${{ matrix.settings }}

  integration:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: make integration HOSTS=libsodium UNTIMED=1

  actionlint:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: go run github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
