#!/bin/sh
# info.sh FILTER COMMAND: without what Linux gained after 4.18, `fabosd info` names each feature
# that is lost and the version that brings it, and no other feature is lost.
set -eu
"$1" true
before=$("$2" info)
after=$("$1" "$2" info)
echo "$after"
lost='pollset-spin|shm-huge-pages|peer-watching|memmon-uffd|numa-prefer-several'
for name in $(echo "$lost" | tr '|' ' '); do
    echo "$before" | grep -qE "^  $name +yes" || continue
    echo "$after" | grep -qE "^  $name +no: .*Linux [4-6][.][0-9]" || {
        echo "$name is not named as lost, with the Linux that it needs"
        exit 1
    }
done

# Other tests take and give back reserved pages meanwhile. Caching goes with the monitor.
lost="$lost|reserved-huge-pages|registration-caching"
others() {
    echo "$1" | sed -nE 's/^  ([a-z-]+ +(yes|no)).*/\1/p' | grep -vE "^($lost) "
}
[ "$(others "$before")" = "$(others "$after")" ]
