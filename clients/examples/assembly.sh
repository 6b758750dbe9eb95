#!/usr/bin/env bash
# Usage: assembly.sh ADDRESS INPUT FUNCTION. Prints one function's assembly, with grpcurl and jq.
set -euo pipefail

base64 --wrap=0 <"$2" |
  jq --raw-input --arg function "$3" '{module: {data: .}, function: $function}' |
  grpcurl -plaintext -d @ "$1" dagd.v1.Compiler/Emit |
  jq --join-output '.text // ""'
