# Whether a call of an MLIR tool must go through the hook. Python takes a quarter as long to start as `mlir-opt`, so
# controls, and calls that cannot hold a pass that is off, go without. in_lit.py fills in the words between at signs.
needs_hook() {
  [ -z "$PASSCOV_SHOW" ] || return 0
  has_pipeline= # a registered one, of the tool or of a plugin
  case "$*" in @PIPELINES@) has_pipeline=yes ;; esac

  # The handler watches by itself, unless the call puts another in its place or runs a registered pipeline.
  if [ "$PASSCOV_WATCH" ]; then
    @HAS_HANDLER@ && [ -z "$has_pipeline" ] || return 0
    case "$*" in @REPLACES_HANDLER@) return 0 ;; esac
  fi

  rest=$PASSCOV_OFF,
  while mutant=${rest%%,*} && rest=${rest#*,} && [ "$mutant" ]; do
    case $mutant in pattern:*) continue ;; esac
    [ -z "$has_pipeline" ] || return 0
    # The inliner runs `canonicalize` unasked.
    case "$mutant $*" in "$mutant "*"$mutant"* | "canonicalize "*inline*) return 0 ;; esac
  done
  return 1
}
needs_hook "$@"
