#!/bin/sh
# Measures an expression's error, then emits it for both vendors.
set -eu

body='x * sigmoid(1.702 * x)'
lanewise check expr body="$body" --target wormhole
lanewise emit expr body="$body" name=quick --target gfx942 --emit hsaco -o quick.hsaco
lanewise emit expr body="$body" name=quick --target wormhole --emit header -o ckernel_sfpu_quick.h
