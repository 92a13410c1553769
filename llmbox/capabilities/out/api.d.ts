// The user wants data. Call this with all the rows, then answer in a sentence, without repeating them.
// They go straight to the user, and you see only a count and a sample. The last call counts.
declare function output(rows: Iterable<object>): void;
