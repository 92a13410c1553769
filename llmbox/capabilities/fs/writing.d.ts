// Only in: $paths
declare namespace fs {
  function write(path: string, data: string | Uint8Array): void; // makes parent folders
}
