// A subagent starts a fresh conversation and sees only the task, so say all that it needs.
// Several can work at once under Promise.all; $most in all. Names:
// $agents
declare namespace agents {
  function run(name: string, task: string): Promise<string>; // its answer
}
