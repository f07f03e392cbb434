"""What editing jobs cost in calls and tokens: `python -m benchmarks.jobs`.

Scripted players do each job on a fresh copy of a real package. One is Hashline with default settings. The other
two are models of other tools' protocols, written here; they are not those tools' code. No language model takes part.

- Every call runs, and the players must leave identical files that still compile.
- A script has no access to the files. It knows the job's wording and its own results, and a call is rejected
  if it holds an anchor or quotes text that neither has shown.
- Each script is the cheapest sensible play that we found, and none makes a mistake.
- "typed" is each call's tool name and compact JSON arguments, and "read" is its result, in DeepSeek's tokens.
- Nobody has a shell. Calls are not turns: a harness may let a model send several calls in one message.

Needs `pip`, `npm` and the dev dependencies. Releases are cached in benchmarks/.cache/.
"""
