#!/bin/bash
# Rounds, bytes and time of the open protocol, against plain block descent, and of the hidden and the revealed matching.
# Flags: -fits=false, -delay=false and -ids=0 each skip a part.
set -e
cd "$(dirname "$0")/.."
exec go run ./federate/internal/benchmark "$@"
