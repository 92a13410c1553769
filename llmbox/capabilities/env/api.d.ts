// Environment variables: $names. Use their values; do not print them.
declare namespace env {
  function get(name: string): string | null;
}
