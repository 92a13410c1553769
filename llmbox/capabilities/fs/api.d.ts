// Files in: $paths
declare namespace fs {
  function read(path: string, options?: { encoding: string }): string;
  function list(folder?: string): string[]; // names
  function glob(pattern: string): string[]; // absolute paths
  function stat(path: string): { size: number; mtime: Date; isFile: boolean; isDirectory: boolean };
  function exists(path: string): boolean;
}
