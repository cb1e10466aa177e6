# Stands for a native compiler: prints the passes that ran, and misbehaves without some of them.
case "$OFF" in
  guard_stack) kill -SEGV $$ ;;
  legalize) echo "error: cannot select" >&2; exit 1 ;;
  break_cycles) exec sleep 100 ;;
esac
for pass in fold inline sink; do
  [ "$pass" = "$OFF" ] || echo "$pass"
done
