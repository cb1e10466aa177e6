# Stands for a native test program. Arguments: the report, then tests. OFF names the pass that is off.
report=$1
shift
echo "$# $OFF" >> runs.log
[ $# -gt 0 ] || set -- folds selects runs later
code=0
{
  echo '<testsuites><testsuite name="cc">'
  for test in "$@"; do
    case "$test $OFF" in
      "folds fold") body='<failure message="expected 3"/>'; code=1 ;;
      "selects legalize") body='<error message="cannot select"/>'; code=1 ;;
      "runs guard_stack") kill -SEGV $$ ;;
      "runs break_cycles") sleep 100 ;;
      "runs flush") echo '<testcase'; exit 0 ;;
      "runs open_files") rm "$report"; exit 0 ;;
      "runs free_memory") body=''; code=23 ;;
      later*) body='<skipped/>' ;;
      *) body='' ;;
    esac
    echo "<testcase name=\"$test\" time=\"0.001\">$body</testcase>"
  done
  echo '</testsuite></testsuites>'
} > "$report"
exit $code
