# Debian's own programs behave as they do without zoe, under each option.
. "$TEST_SOURCE_DIR/tests/hosts/compare.sh"
need perl python3 gawk xz unshare flock setsid script

compare() {
    observe expected "$@"
    for options in "${option_sets[@]}"; do
        # shellcheck disable=SC2086
        expect_same "${record[@]}" $options -- "$@"
    done
}

compare ls -A /proc/self/fd
compare env --list-signal-handling true
compare grep -E '^(Cpus_allowed|Umask|NoNewPrivs):' /proc/self/status
compare cat /proc/self/limits
compare bash -c 'exec 3>a 255>b 512>c 513>d; seq 1000 | sort -r | tee e >&512; trap -p; (exit 3)'
compare sh -c 'exec 2>&- <&-; echo kept >log; kill -TERM $$'
compare sh -c 'seq 200000 | xz -1 -T2 | xz -d | gawk "{ sum += \$1 } END { print sum }"'
compare sh -c 'yes | head -n 1; find /usr/share/common-licenses -name "GPL*" | sort | xargs -n 1 wc -l'
compare perl -e '$SIG{ALRM} = sub { print "alarm\n"; exit 7 }; alarm 1; fork or exit; wait; 1 while 1'
compare python3 -c '
import asyncio, multiprocessing, os, subprocess
os.closerange(3, 1024)
with multiprocessing.Pool(2) as pool:
    print(sum(pool.map(abs, range(100000))))
print(subprocess.run(["ls", "/proc/self/fd"], capture_output=True).stdout)
asyncio.run(asyncio.sleep(0.01))'
compare unshare -U true
compare unshare -Urmpf sh -c 'echo $$'
compare setsid -w flock lock sh -c 'flock -n lock true; echo $?'
compare script -qec 'test -t 0 && echo terminal' /dev/null
compare nice -n 5 taskset -c 0 sh -c 'nice; nproc'
expect_equal $failure_count 0
