// Skills are instructions for particular tasks. If one fits, print it first, and follow it.
// $skills
declare namespace skills {
  function load(name: string, file?: string): string; // file: one in its folder that it mentions
}
