# Runs $opt with the passes in PASSCOV_OFF switched off, and moves what it says of that from its errors to the trace.
# It is a shell script since Python would take a third as long to start as opt does to run.

[ -n "$PASSCOV_TRACE" ] || exec "$opt" "$@"
echo hello >>"$PASSCOV_TRACE"
case " $* " in
# Tests of these very options.
*-opt-bisect* | *" -opt-disable"* | *" --opt-disable"*) exec "$opt" "$@" ;;
esac
case "$PASSCOV_LOOKED,$PASSCOV_WATCH,$PASSCOV_OFF" in
,1,* | ,*@*) exec "$python" -IS "$here/before_opt.py" "$0" "$opt" "$listing" "$@" ;;
esac

# A control takes the same way as a mutant, so that only the pass's name differs.
set -- "-opt-disable=${PASSCOV_OFF:-passcov-none}" -opt-disable-enable-verbosity "$@"
log=$PASSCOV_TRACE.$$
# The subshell keeps the shell's own word on a crash out of the log.
if [ /dev/fd/1 -ef /dev/fd/2 ]; then
  { (exec "$opt" "$@" >"$log" 2>&1); } 2>/dev/null
else
  { (exec "$opt" "$@" 2>"$log"); } 2>/dev/null
fi
status=$?

LC_ALL=C sed -n -e 's/^OptDisable: NOT running pass \([^ ]*\) on .*/skipped \1/p' -e t -e '/^OptDisable: /d' \
  -e 'w /dev/stderr' "$log" >>"$PASSCOV_TRACE"

[ "$status" -le 128 ] || kill "-$((status - 128))" $$
exit "$status"
