# A call counts as unseen until the plugin has loaded, and has removed this part of the trace.
export PASSCOV_UNLESS_LOADED="$PASSCOV_TRACE.plugin-$$"
echo unseen >"$PASSCOV_UNLESS_LOADED"
