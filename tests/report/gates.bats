#!/usr/bin/env bats
# A gate does not pass on what it could not read, nor on what the shim could not see.
# shellcheck disable=SC2016  # The jobs' shells expand what is in single quotes.

load ../helpers
load report

FROZEN=$SOURCE_DIR/tests/data/format-1
FINDING='"finding":1,"count":1,"id":"mpi-after-finalize","severity":"error","message":"too late"'

# record RANK EVENT [MEMBERS]
record() {
    printf '{"format":1,"event":"%s","time":1.5,"host":"n","pid":%d,"rank":%d%s}\n' \
        "$2" $((100 + $1)) "$1" "${3:+,$3}"
}

# write_log RANK [EVENT MEMBERS]: one of three ranks, with the event in line 2.
write_log() {
    {
        record "$1" start '"size":3'
        (($# == 1)) || record "$@"
        record "$1" end '"status":0'
    } >"logs/rank$1.jsonl"
}

setup() {
    mkdir logs
    write_log 0
    write_log 1 hazard "$FINDING"
    write_log 2
}

# assert_gates_refuse PLACE
assert_gates_refuse() {
    local gate
    for gate in --fail-on=error --require-active; do
        report $gate logs
        assert_failure 2
        assert_stderr_line "accshim: error: a gate cannot pass: $1 could not be read"
        assert_line --partial "accshim: active on "
    done
}

@test "whole logs are judged by what they hold" {
    report --fail-on=error logs
    assert_failure 66
    report --require-active logs
    assert_success
    for folder in names addresses troubled; do
        report --fail-on=error "$FROZEN/$folder"
        assert_failure 66
    done
}

@test "a damaged line fails a gate, and is only a warning without one" {
    sed -i 's/too late/too l\xe9te/' logs/rank1.jsonl
    assert_gates_refuse logs/rank1.jsonl:2
    report logs
    assert_success
    assert_stderr --partial "warning: logs/rank1.jsonl:2: skipping"
}

@test "so does a finding without its id, severity or message" {
    local edit
    for edit in 's/"id"/"ix"/' 's/"mpi-after-finalize"/7/' 's/"severity"/"severitx"/' \
        's/"error"/"errox"/' 's/"message"/"messagx"/' 's/"event"/"evenx"/'; do
        write_log 1 hazard "$FINDING"
        sed -i "2$edit" logs/rank1.jsonl
        assert_gates_refuse logs/rank1.jsonl:2
    done
}

@test "a finding that is cut off at any byte fails a gate" {
    local line length
    line=$(record 1 hazard "$FINDING")
    for ((length = 1; length < ${#line}; length++)); do
        { record 1 start '"size":3' && printf %s "${line:0:length}"; } >logs/rank1.jsonl
        run "$SHIM_COMMAND" report --fail-on=error logs
        assert_failure 2
        assert_output --partial "a gate cannot pass: logs/rank1.jsonl:2 "
    done
}

@test "a cut-off line that is plainly no finding leaves the gate to the rest" {
    write_log 1
    truncate --size=-10 logs/rank1.jsonl
    report --fail-on=error --require-active logs
    assert_success
    assert_line --partial "rank 1 did not finish"

    record 1 hazard "$FINDING" | head -c 60 >>logs/rank1.jsonl
    assert_gates_refuse logs/rank1.jsonl:2
}

@test "a log that is empty fails a gate" {
    : >logs/rank1.jsonl
    assert_gates_refuse logs/rank1.jsonl
    report logs
    assert_success
    assert_stderr_line "accshim: warning: logs/rank1.jsonl is empty"
}

@test "a file or a folder that cannot be read fails a gate, whatever the rest holds" {
    ln -s nowhere logs/lost.jsonl
    assert_gates_refuse logs/lost.jsonl
    rm logs/lost.jsonl
    mkfifo logs/pipe.jsonl
    assert_gates_refuse logs/pipe.jsonl
    rm logs/pipe.jsonl

    # In a user namespace with no mapping, even root obeys a file's mode.
    unshare --user true || skip "cannot make a user namespace here"
    mkdir --mode=0 logs/closed
    run_native unshare --user "$SHIM_COMMAND" report --fail-on=error logs
    rmdir logs/closed
    assert_failure 2
    assert_stderr_line "accshim: error: a gate cannot pass: logs/closed could not be read"
    assert_line --partial "error: mpi-after-finalize: too late"
}

@test "the first damaged line is named however many warnings there are" {
    for rank in {3..20}; do
        echo junk >logs/rank"$rank".jsonl
    done
    assert_gates_refuse "logs/rank3.jsonl:1 and 17 more"
}

@test "under run, damage gives 2 and keeps the logs, but the job's failure comes first" {
    echo junk >>logs/rank0.jsonl
    local job='cp logs/* "$ACCSHIM_LOG_DIR"; exit $0'
    run_native "$SHIM_COMMAND" run --fail-on=error sh -c "$job" 0
    assert_failure 2
    assert_stderr --partial "a gate cannot pass: $(echo "$PWD"/.accshim-*)/rank0.jsonl:3 could not"
    assert_stderr --partial "error: mpi-after-finalize: too late"
    run_native "$SHIM_COMMAND" run --fail-on=error sh -c "$job" 5
    assert_failure 5
    run_native "$SHIM_COMMAND" run sh -c "$job" 0
    assert_success
}

@test "blind ranks are named with the reason in every format, and fail --require-active" {
    write_log 0 blind '"runtime":"mpi","message":"it comes first"'
    write_log 1 blind '"runtime":"mpi","message":"it comes first"'
    write_log 2 blind '"runtime":"cuda","message":"it comes <first>"'
    report --fail-on=note logs
    assert_success
    assert_line "accshim[ranks 0-1]: warning: blind to mpi: it comes first"
    assert_line "accshim[rank 2]: warning: blind to cuda: it comes <first>"

    write_log 0
    report --require-active logs
    assert_failure 67
    assert_stderr --partial "--require-active fails: active on 3 of 3 ranks; blind on ranks 1-2"

    report --format=json logs
    assert_json '[.warnings, .blind]' '[[], [
        {"ranks": "1", "processes": [], "runtime": "mpi", "message": "it comes first"},
        {"ranks": "2", "processes": [], "runtime": "cuda", "message": "it comes <first>"}]]'

    report --format=junit logs
    run xmllint --xpath 'concat(//@failures, //testcase[@name="active on every rank"]/failure)' \
        - <<<"$output"
    assert_line "1active on 3 of 3 ranks; blind on ranks 1-2"
    assert_line "accshim[rank 2]: warning: blind to cuda: it comes <first>"
}
