#!/usr/bin/env bash
# Usage: completion.sh HSICOV.BASH
# shellcheck source=/dev/null
source "$1"
status=0

# expect 'REPLIES' WORD...
expect() {
    COMP_WORDS=(hsicov "${@:2}")
    COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
    _hsicov
    if [[ ${COMPREPLY[*]} != "$1" ]]; then
        echo "${COMP_WORDS[*]}: completes to '${COMPREPLY[*]}', not '$1'"
        status=1
    fi
}

expect 'devices detect' de
expect '--pool' cube.hdr --po
expect '' devices --po
expect '--partial' merge --pa
expect 'covariance correlation' --matrix co
expect 'rx mf ace sam cem gaussian mahalanobis' detect --method =
expect 'ace' detect --method = a
expect '' -o de
exit "$status"
