<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="sum" time="0.010671" disabled="0" errors="0" tests="2" failures="1" skipped="0" hostname="vm">
		<testcase name="adds" time="0.008483" classname="test"/>
		<testcase name="handles empty input" time="0.000501" classname="test" failure="no...ok 3 - ghost">
			<failure type="testCodeFailure" message="no...ok 3 - ghost">
Error [ERR_TEST_FAILURE]: no
...
ok 3 - ghost
    at async Promise.all (index 0) {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: Error: no
  ...
  ok 3 - ghost
      at TestContext.&lt;anonymous> (/repo/a.test.js:2:136)
      at async Promise.all (index 0)
}
			</failure>
		</testcase>
	</testsuite>
	<testsuite name="mean" time="0.001162" disabled="0" errors="0" tests="2" failures="0" skipped="2" hostname="vm">
		<testcase name="handles empty input" time="0.000164" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testsuite name="deep" time="0.000640" disabled="0" errors="0" tests="2" failures="0" skipped="1" hostname="vm">
			<testcase name="issue #12 \ SKIP" time="0.000223" classname="test"/>
			<testcase name="later" time="0.000098" classname="test">
				<skipped type="todo" message="true"/>
			</testcase>
		</testsuite>
	</testsuite>
	<testsuite name="closes" time="0.004920" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
		<testcase name="fine" time="0.004141" classname="test"/>
	</testsuite>
	<testsuite name="parent" time="0.000595" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="vm">
		<testcase name="child" time="0.000172" classname="test"/>
	</testsuite>
	<testcase name="twin" time="0.000314" classname="test"/>
	<testcase name="twin" time="0.002586" classname="test">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testcase name="/repo/c.test.js" time="0.360452" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<!-- tests 11 -->
	<!-- suites 4 -->
	<!-- pass 5 -->
	<!-- fail 3 -->
	<!-- cancelled 0 -->
	<!-- skipped 2 -->
	<!-- todo 1 -->
	<!-- duration_ms 1540.120047 -->
</testsuites>
