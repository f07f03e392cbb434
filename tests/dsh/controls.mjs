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
  let gate, remote = false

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
  ctx.on('approval/request', async (_, next) => (await pass('approval', null)) ?? next())

  const commands = {
    hold(step, path) { gate = { step, path, reached: Promise.withResolvers(), opened: Promise.withResolvers() } },
    reached: () => gate.reached.promise,
    release(outcome) { gate.opened.resolve(outcome) },
    releaseIn(ms) { setTimeout(gate.opened.resolve, ms) },
    remote(on) { remote = on },
    cancel(id) { agent(id).cancel({ kind: 'user' }) },
    mode(id, mode) { setSandboxMode(agent(id).session, mode) },
    restrict(id, filter) { undos.push(agent(id).ctx.tools.restrict(filter)) },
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
