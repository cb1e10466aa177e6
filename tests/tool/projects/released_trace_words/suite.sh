# A suite whose compiler writes the words that the trace gained after its first release. Edit none of them.
trace() { echo "$1" >>"${PASSCOV_TRACE:-/dev/null}"; }

run_pass() {
  case ,$PASSCOV_OFF, in *,$1,*) trace "skipped $1" && return 1 ;; esac
  trace "fired $1"
}

trace hello
trace "warning The peepholes are left out."

trace "test folds"
run_pass fold || failure='<failure message="not folded"/>'
trace "required lower"
trace test

trace "test runs"
run_pass hoist
trace "unseen hoist"
trace test

cat >"$1" <<REPORT
<testsuite name="suite">
  <testcase classname="suite" name="folds">$failure</testcase>
  <testcase classname="suite" name="runs"/>
</testsuite>
REPORT
[ -z "$failure" ]
