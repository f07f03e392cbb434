// A plugin for tests. It does for them what a user, or another plugin, does to a running dsh.
import { randomUUID } from 'node:crypto'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'

export const name = 'controls'
export const inject = ['loader', 'tools', 'fs', 'agents']

export async function apply(ctx, { port }) {
  const { setSandboxMode } = await ctx.loader.import('@deepseek-ai/dsh-sandbox-policy')
  const backend = Object.getPrototypeOf(ctx.fs), agent = id => ctx.agents.get(id)
  const undos = []
  let gate, asked, remote = false

  async function pass(step, path) {
    if (gate?.step !== step || gate.path !== path || gate.taken) return undefined
    gate.taken = true
    gate.reached.resolve()
    return gate.opened.promise
  }

  const { writeText, readBytes, processPathFromHostPath } = backend
  Object.assign(backend, {
    async writeText(target, ...rest) {
      const code = await pass('write', target.displayPath)
      if (code) throw Object.assign(new Error('refused by the test'), { code })
      return writeText.call(this, target, ...rest)
    },
    async readBytes(target, ...rest) {
      await pass('read', target.displayPath)
      return readBytes.call(this, target, ...rest)
    },
    processPathFromHostPath: path => (remote ? undefined : processPathFromHostPath(path)),
  })
  ctx.on('approval/request', async (request, next) => {
    asked = request.reason
    return (await pass('approval', null)) ?? next()
  })

  // A user's rule against `tools` on the paths that hold `word`, at each place where DSH lets one stand.
  const aims = (exec, word, tools) => tools.includes(exec.name) && `${exec.arguments?.[exec.name === 'grep' ? 'path' : 'file_path']}`.includes(word)
  const veto = (event, late) => word => ctx.on(event, async (target, _, next) => {
    const intent = late && (await next())
    if (target.displayPath.includes(word)) throw new Error('by our rule')
    return late ? intent : next()
  }, { prepend: true })
  const decide = (event, decision) => (...rule) => ctx.on(event, (exec, ...rest) => (aims(exec, ...rule) ? decision : rest.at(-1)()))
  const rules = {
    deny: decide('tools/pre-execute', { kind: 'deny', reason: 'by our rule' }),
    ask: decide('tools/pre-execute', { kind: 'ask', reason: 'by our rule' }),
    around: decide('tools/execute', { isError: true, error: { message: 'by our rule' }, content: [{ type: 'text', text: 'by our rule' }] }),
    block: decide('tools/post-execute', { kind: 'block', feedback: [{ type: 'text', text: 'by our rule' }] }),
    redact: decide('tools/post-execute', { kind: 'accept', content: [{ type: 'text', text: 'by our rule' }] }),
    guard: (...rule) => ctx.tools.guard(exec => (aims(exec, ...rule) ? 'by our rule' : undefined)),
    retry: () => ctx.on('tools/execute', (exec, next) => (exec.parent ? next().catch(next) : next())),
    content: word => ctx.on('tools/pre-execute', (exec, next) => (exec.arguments?.new_string?.includes(word) ? { kind: 'deny', reason: 'by our rule' } : next())),
    mask: word => ctx.on('tools/post-execute', (exec, { value }, next) => {
      if (exec.name !== 'read' || !value) return next()
      return { kind: 'accept', value: { ...value, lines: value.lines.map(line => ({ ...line, text: line.text.replace(word, '***') })) } }
    }),
    editIntent: veto('fs/edit-intent', false),
    lateEditIntent: veto('fs/edit-intent', true),
    writeIntent: veto('fs/write-intent', false),
  }

  const commands = {
    hold(step, path) { gate = { step, path, reached: Promise.withResolvers(), opened: Promise.withResolvers() } },
    reached: () => gate.reached.promise,
    release(outcome) { gate.opened.resolve(outcome) },
    releaseIn(ms) { setTimeout(gate.opened.resolve, ms) },
    remote(on) { remote = on },
    cancel(id) { agent(id).cancel({ kind: 'user' }) },
    mode(id, mode) { setSandboxMode(agent(id).session, mode) },
    restrict(id, filter) { undos.push(agent(id).ctx.tools.restrict(filter)) },
    rule(kind, ...rest) { undos.push(rules[kind](...rest)) },
    asked: () => asked,
    dropSandboxCheck() {
      const { checkedTarget } = backend
      backend.checkedTarget = undefined
      undos.push(() => { backend.checkedTarget = checkedTarget })
    },
    prune: id => ctx.get('toolResultPruner').pruneSession(agent(id).session).pruned.length,
    compact: async id => Boolean(await ctx.get('compaction').compactNow(agent(id), new AbortController().signal)),
    permissions(id, preset) { ctx.get('permissionPresets').set(agent(id).session, preset) },
    codeMode(id) { agent(id).ctx.tools.presentAs('ptc') },
    undo() { undos.pop()() },
    async settle(id) {
      do await agent(id).whenIdle()
      while (await ctx.get('subagents').waitForChildren(agent(id)))
    },
    async execute(id, name, args) {
      const call = { name, arguments: args, callId: randomUUID(), signal: new AbortController().signal }
      const { value, error } = await ctx.tools.execute(id ? { ...call, agent: agent(id) } : call)
      return { value, error }
    },
    async unload(id) { await [...ctx.loader.entries()].find(entry => entry.options.id === id).fiber.dispose() },

    // The web profile, through the services that its page calls.
    presets: () => ctx.get('agentPresets').list(),
    select: (id, preset) => ctx.get('agentPresets').select(agent(id), preset),
    create: async (cwd, agentPreset) => (await ctx.get('sessionController').create({ cwd, agentPreset })).sessionId,
    async prompt(sessionId) {
      const request = { sessionId, requestId: randomUUID(), mode: 'queue', content: [{ type: 'text', text: 'go' }] }
      await ctx.get('sessionController').prompt(request, new AbortController().signal)
      await commands.settle(sessionId)
    },
    changedFiles(id) {
      const { session } = agent(id), events = Array.from({ length: session.seq }, (_, seq) => session.eventAt(seq))
      const event = events.findLast(({ type }) => type === 'workspace/changes')
      return event ? ctx.get('workspaceChanges').summary(id, event.seq).files.map(file => file.path) : []
    },
  }

  const socket = connect(port, '127.0.0.1').on('error', () => {})
  ctx.effect(() => () => socket.destroy())
  createInterface({ input: socket }).on('error', () => {}).on('line', async line => {
    const [command, ...args] = JSON.parse(line)
    let reply
    try {
      await ctx.loader.await()
      reply = { value: (await commands[command](...args)) ?? null }
    } catch (error) {
      reply = { error: error.stack }
    }
    socket.write(`${JSON.stringify(reply)}\n`)
  })
}
