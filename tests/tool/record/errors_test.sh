# Each recording error names its cause and a remedy, and loses no data.
. "$TEST_SOURCE_DIR/tests/environment/checks.sh"

# expect_error STATUS CAUSE ADVICE COMMAND...
expect_error() {
    expect_status "$1" "${@:4}"
    expect_in stderr "$2"
    expect_in stderr "$3"
}

# An existing file: rejected before the program starts, and unchanged if --force has nothing to write.
echo existing >old.zoe
expect_error 2 "already exists" --force zoe record -o old.zoe -- record_target print
expect_equal "$(cat stdout)" ""
expect_error 127 "No such file" "check the name" zoe record --force -o old.zoe -- no-such-program
expect_error 126 "Permission denied" executable zoe record --force -o old.zoe -- ./old.zoe
expect_equal "$(cat old.zoe)" existing
expect_status 0 zoe record --force -o old.zoe -- record_target zones=1
expect_status 0 zoe report old.zoe
expect_error 127 "No such file" "check the name" zoe record -o new.zoe -- no-such-program
[ ! -e new.zoe ] || fail "an empty file was left"
expect_error 127 "No such file" "check the name" zoe run no-such-program

# Default names never collide, and a capture that is being written is not overwritten.
expect_status 0 zoe record --quiet record_target zones=1
expect_equal "$(cat stderr)" ""
expect_status 0 zoe record record_target zones=1
expect_in stderr record_target-2.zoe
expect_error 2 "being written" "another name" zoe record -o a.zoe -- zoe record -fo a.zoe -- true

# Paths that cannot be written.
expect_error 2 "No such file" "create its directory" zoe record -o missing/a.zoe -- true
expect_error 2 "Is a directory" "another path" zoe record -o . -- true
expect_error 2 "standard output" "named pipe" zoe record -o - -- true

# A full disk, at the start or later. The program runs to its end, and its failure status is returned.
expect_error 2 "No space left" "free some space" zoe record -o /dev/full -- record_target \
    zones=1 sleep=300 zones=2000000 print=finished
expect_equal "$(cat stdout)" finished
expect_status 9 zoe record -o /dev/full -- record_target zones=1 exit=9
expect_error 2 "File too large" "keeps the" bash -c 'ulimit -Sf 200
    zoe record -o cut.zoe -- bash -c "ulimit -Sf hard; record_target frames=5000 print=finished"'
expect_equal "$(cat stdout)" finished
expect_status 0 zoe report --json cut.zoe
expect_in stdout '"complete": false'
expect_in stdout '"work"'
sleep 1000 &
sleeper=$!
trap 'kill $sleeper' EXIT
expect_error 2 "File too large" "ulimit -f" bash -c \
    "ulimit -Sf 1; zoe record -o counters.zoe --interval 1ms --pid $sleeper"

# A named pipe works.
mkfifo pipe
cat pipe >piped.zoe &
expect_status 0 zoe record -o pipe -- record_target frames=3
wait $!
expect_status 0 zoe report --json piped.zoe
expect_in stdout '"complete": true'

# A program that sends nothing.
expect_error 0 "sent no events" "link it with libzoe" zoe record -o silent.zoe -- true
expect_status 0 zoe report silent.zoe
expect_error 0 "sent no events" --no-inject zoe record --no-inject --no-counters -o none.zoe true
[ ! -e none.zoe ] || fail "an empty file was left"

# Files that are missing, empty or in another format.
: >empty.zoe
expect_error 2 missing.zoe "No such file" zoe report missing.zoe
expect_error 2 empty.zoe "is empty" zoe report empty.zoe
expect_error 2 "$0" "not a" zoe report "$0"

# Bad options and variables.
expect_error 2 "one thing to record" --pid zoe record
expect_error 2 "one thing to record" --pid zoe record --pid "$sleeper" -- true
expect_error 2 "--duration cannot be 'soon'" 2.5s zoe record --duration soon -- true
expect_error 2 "--duration cannot be '0'" "above 0" zoe record --duration 0 -- true
expect_error 2 "no process 99999999" "zoe ps" zoe record --pid 99999999
expect_error 2 "a port from 1 to 65535" ZOE_LISTEN zoe record --connect 127.0.0.1:70000
expect_error 2 "need a program" "zoe run" zoe record --sample --pid "$sleeper"
expect_error 2 --overlay "remove --no-inject" zoe run --overlay --no-inject true
expect_error 2 --terminate "add --duration" zoe record --terminate true
expect_error 0 ZOE_QUEUE_MIB=lots default env ZOE_QUEUE_MIB=lots zoe record record_target zones=1
expect_in stderr ", 2 events, "
mkdir -m 755 open
expect_error 2 "create sockets in open" "mode 700" env ZOE_SOCKET_DIR=open zoe record -- true
expect_error 2 "create sockets in open" "mode 700" env ZOE_SOCKET_DIR=open zoe ps

# A relative socket directory still works after the program changes its working directory.
expect_status 0 env ZOE_SOCKET_DIR=near zoe record -- sh -c 'cd open && record_target zones=1'
expect_in stderr ", 2 events, "

expect_equal "$(ls "$ZOE_SOCKET_DIR")" ""
