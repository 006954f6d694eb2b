<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="nextest-run" tests="9" skipped="0" failures="2" errors="0" uuid="bc6d521a-6fec-4e75-bba1-34d523cb39ad" timestamp="2026-12-26T07:12:56.285+00:00" time="0.145">
    <testsuite name="calc" tests="4" skipped="0" errors="0" failures="1">
        <testcase name="tests::adds" classname="calc" timestamp="2026-12-26T07:12:56.287+00:00" time="0.037"/>
        <testcase name="tests::fails" classname="calc" timestamp="2026-12-26T07:12:56.290+00:00" time="0.043">
            <failure message="thread &apos;tests::fails&apos; (30616) panicked at src/lib.rs:21:205" type="test failure with exit code 101">thread &apos;tests::fails&apos; (30616) panicked at src/lib.rs:21:205:
no
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace</failure>
            <system-out>
running 1 test
test tests::ghost ... ok

test result: ok. 9 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.00s

running 1 test
test tests::fails ... ok
test tests::fails ... FAILED

failures:

failures:
    tests::fails

test result: FAILED. 0 passed; 1 failed; 0 ignored; 0 measured; 4 filtered out; finished in 0.01s

</system-out>
            <system-err>
thread &apos;tests::fails&apos; (30616) panicked at src/lib.rs:21:205:
no
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
</system-err>
        </testcase>
        <testcase name="tests::noisy" classname="calc" timestamp="2026-12-26T07:12:56.325+00:00" time="0.030"/>
        <testcase name="tests::panics" classname="calc" timestamp="2026-12-26T07:12:56.335+00:00" time="0.034"/>
    </testsuite>
    <testsuite name="calc::api" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="adds" classname="calc::api" timestamp="2026-12-26T07:12:56.355+00:00" time="0.032"/>
    </testsuite>
    <testsuite name="calc::crash" tests="3" skipped="0" errors="0" failures="1">
        <testcase name="a" classname="calc::crash" timestamp="2026-12-26T07:12:56.369+00:00" time="0.034"/>
        <testcase name="b" classname="calc::crash" timestamp="2026-12-26T07:12:56.388+00:00" time="0.026">
            <failure message="process aborted with signal 6 (SIGABRT)" type="test abort">process aborted with signal 6 (SIGABRT)</failure>
            <system-out>
running 1 test
</system-out>
            <system-err></system-err>
        </testcase>
        <testcase name="c" classname="calc::crash" timestamp="2026-12-26T07:12:56.403+00:00" time="0.023"/>
    </testsuite>
    <testsuite name="calc::bin/calc" tests="1" skipped="0" errors="0" failures="0">
        <testcase name="adds" classname="calc::bin/calc" timestamp="2026-12-26T07:12:56.415+00:00" time="0.014"/>
    </testsuite>
</testsuites>
