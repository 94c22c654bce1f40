# shellcheck shell=bash disable=SC2154 # scripts/matrix sets the shared variables
# Announcing and running legs. The files in legs/ define them.

legs=()
declare -A proof traits

# leg NAME PROOF [TRAIT...]: announces the function leg_NAME, with _ for each - or . of the name.
#   extra  The leg is slow and rarely differs from the others, so it runs by name or with --all.
#   idle   The leg has no timeouts, so it can run beside the others, in the time that they leave.
leg() {
    local name=$1 trait
    [[ ! -v proof[$name] ]] || die "two legs are called $name"
    legs+=("$name")
    proof[$name]=$2
    shift 2
    traits[$name]=$*
    for trait; do
        [[ $trait == extra || $trait == idle ]] || die "the leg $name has the unknown trait '$trait'"
    done
}

# has_trait LEG TRAIT
has_trait() {
    [[ " ${traits[$1]} " == *" $2 "* ]]
}

# A leg stops at its first error, which counts as a failure; the other legs still run.
run_leg() {
    local leg=$1 start=$SECONDS status
    results=$out/$leg.results
    : >"$results"
    say "$leg: ${proof[$leg]}"
    set +e
    (
        set -e
        "leg_${leg//[-.]/_}"
    )
    status=$?
    set -e
    if ((status != 0)); then
        record failed "(the leg did not run to its end)"
    elif ! grep -qv '^skipped ' "$results"; then
        record failed "(the leg checked nothing)"
    fi
    echo $((SECONDS - start)) >"$out/$leg.seconds"
}

run_in_turn() {
    local leg
    for leg; do
        run_leg "$leg" </dev/null
    done
}

# run_legs LEG...: the idle ones run at the lowest priority, and their output comes last.
run_legs() {
    local leg idle=() busy=()
    for leg; do
        if has_trait "$leg" idle; then idle+=("$leg"); else busy+=("$leg"); fi
    done
    if ((${#idle[@]} == 0 || ${#busy[@]} == 0)); then
        run_in_turn "$@"
        return
    fi
    # The pipe carries nothing. Unlike a job in the background, both its sides get a Ctrl-C.
    {
        renice --priority 19 --pid "$BASHPID" >/dev/null
        run_in_turn "${idle[@]}"
    } >"$out/idle.log" 2>&1 | run_in_turn "${busy[@]}"
    cat "$out/idle.log"
}
