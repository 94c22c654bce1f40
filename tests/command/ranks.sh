# shellcheck shell=sh disable=SC2154 # harness.sh sets the variables

# Sets $row0 and $row1 to the CPUs of a plan for two ranks.
plan_two() {
    needs_binding
    ./fabosd plan --ranks 2 --json >rows 2>/dev/null || skip "needs two cores"
    row0=$(sed 's/.*"rank":0,"cpus":"\([^"]*\)".*/\1/' rows)
    row1=$(sed 's/.*"rank":1,"cpus":"\([^"]*\)".*/\1/' rows)
}

# gets CPUS VARIABLE=VALUE...
gets() {
    cpus=$1
    shift
    attempt env "$@" ./fabosd run --per-rank -- ./fabosd calc all
    is out "$cpus"
}

test_options_pick_a_row_of_the_plan() {
    plan_two
    prints "$row0" run --per-rank --rank 0 --ranks 2 -- ./fabosd calc all
    prints "$row1" run --per-rank --rank 1 --ranks 2 all -- ./fabosd calc all
}

test_each_launcher_is_understood() {
    plan_two
    gets "$row1" OMPI_COMM_WORLD_LOCAL_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2
    gets "$row1" MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2
    gets "$row1" LOCAL_RANK=1 LOCAL_WORLD_SIZE=2
    gets "$row1" SLURM_LOCALID=1 SLURM_NODEID=3 "SLURM_STEP_TASKS_PER_NODE=7(x2),2(x2),1"
    gets "$row0" SLURM_LOCALID=0 "SLURM_TASKS_PER_NODE=2(x4)"
}

test_innermost_launcher_wins() {
    plan_two
    gets "$row1" LOCAL_RANK=1 LOCAL_WORLD_SIZE=2 SLURM_LOCALID=0 SLURM_STEP_TASKS_PER_NODE=1
    gets "$row1" LOCAL_RANK=1 MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2
}

test_unknown_rank_or_count_runs_nothing() {
    refuses 125 "which rank" run --per-rank -- touch ran
    refuses 125 "how many ranks" run --per-rank --rank 0 -- touch ran
    refuses 125 "has ranks 0-1" run --per-rank --rank 2 --ranks 2 -- touch ran
    refuses 125 "write -- before" run --per-rank touch ran
    refuses 125 "need --per-rank" run --ranks 2 all touch ran
    export SLURM_LOCALID=0 SLURM_STEP_TASKS_PER_NODE=2,1
    refuses 125 "how many ranks" run --per-rank -- touch ran
    export SLURM_NODEID=2
    refuses 125 "no count for SLURM_NODEID" run --per-rank -- touch ran
    export SLURM_STEP_TASKS_PER_NODE="2(x"
    refuses 125 "SLURM_STEP_TASKS_PER_NODE is" run --per-rank -- touch ran
    export LOCAL_RANK=one
    refuses 125 "LOCAL_RANK is 'one'" run --per-rank -- touch ran
    [ ! -e ran ] || fail "the program ran"
}

test_launchers_binding_is_kept_unless_rebind() {
    plan_two
    export MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 HYDRA_USER_PROVIDED_BINDING=1
    exits 0 run "$row0" ./fabosd run --per-rank -- ./fabosd calc all
    is out "$row0"
    has err "rank 1 keeps CPUs $row0, to which MPICH bound it"
    refuses 125 "expected a selector" run "$row0" ./fabosd run --per-rank socket:0 -- echo ran
    refuses 125 "runs backwards" run "$row0" ./fabosd run --per-rank --exclude 1-0 -- echo ran
    exits 0 run "$row0" ./fabosd run --per-rank --rebind -- ./fabosd calc all
    is err ""
    [ "$(cat out)" != "$row0" ] || fail "the binding was kept"
}

test_launchers_binding_to_the_whole_cpuset_is_planned_within() {
    needs_binding
    cpu=$(./fabosd calc +0)
    on_fake_kernel "$cpu" "$cpu"
    export MPI_LOCALRANKID=1 MPI_LOCALNRANKS=2 HYDRA_USER_PROVIDED_BINDING=1
    refuses 125 "too few cores" run --per-rank -- echo ran
}

test_binding_of_the_whole_job_is_planned_within() {
    needs_two_nodes
    export LOCAL_RANK=1 LOCAL_WORLD_SIZE=2
    prints 6-7 run 4-7 sh -c './fabosd run --per-rank -- ./fabosd calc all; exit'
}

test_device_is_exported() {
    needs_three_nodes
    export FABOSD_DEVICE=stale
    # shellcheck disable=SC2016 # for the inner shell
    set -- --rank 1 --ranks 2 --cores-per-rank 1 -- sh -c 'echo "${FABOSD_DEVICE-none}"'
    prints eth0 run --per-rank --near nic "$@"
    prints none run --per-rank "$@"
}
