// Hashline for DeepSeek Harness. This file registers the tools, forwards their calls to one Python
// worker, and does the I/O that the worker asks for. Every decision about a file is made in Python.
import { isAscii } from 'node:buffer'
import { spawn } from 'node:child_process'
import { tmpdir } from 'node:os'

export const name = 'hashline'
export const inject = ['loader', 'tools', 'fs', 'systemPrompt', 'subprocess', 'workingDirectory']

const PROTOCOL = 2
const PRESET = { id: 'hashline', name: 'Hashline', description: 'Standard, with hash-anchored file tools.', order: 50 }
const START_MS = 60_000
const SEARCH_MS = 30_000 // as for the stock grep
const CANCEL_GRACE_MS = 2000
const NO_BYTES = Buffer.alloc(0)
// A list of what the worker needs, so that no API key can reach it.
const ENVIRONMENT =
  /^(PATH|HOME|USERPROFILE|LOCALAPPDATA|APPDATA|SYSTEMROOT|TMPDIR|TEMP|TMP|LANG|LC_ALL|LC_CTYPE|LD_LIBRARY_PATH|XDG_STATE_HOME|HASHLINE_STATE_DIR)$/i

class WorkerStopped extends Error {}

/** One worker process. Frames are two big-endian u32 lengths, JSON, then raw bytes. */
class Worker {
  calls = new Map()
  stopped = false

  constructor(python, settings) {
    const env = Object.fromEntries(Object.entries(process.env).filter(([key]) => ENVIRONMENT.test(key)))
    const options = { env, cwd: tmpdir(), stdio: ['pipe', 'pipe', 'inherit'], windowsHide: true }
    this.child = spawn(python, ['-P', '-m', 'hashline_tools.interfaces.dsh.worker'], options)
    this.ready = new Promise((resolve, reject) => { this.starting = { resolve, reject } })
    const timer = setTimeout(() => this.stop('it did not answer'), START_MS).unref()
    this.ready.catch(() => {}).finally(() => clearTimeout(timer))
    this.child.on('error', error => this.stop(error.message))
    this.child.on('close', (code, signal) => this.stop(signal ?? `exit status ${code}`))
    this.child.stdin.on('error', () => {}) // 'close' follows
    this.#listen().catch(error => this.stop(error.message))
    this.send({ type: 'start', protocol: PROTOCOL, settings })
  }

  send(message, blob = NO_BYTES) {
    const json = Buffer.from(JSON.stringify(message)), lengths = Buffer.alloc(8)
    lengths.writeUInt32BE(json.length, 0)
    lengths.writeUInt32BE(blob.length, 4)
    this.child.stdin.cork()
    for (const part of [lengths, json, blob]) this.child.stdin.write(part)
    this.child.stdin.uncork()
  }

  stop(why) {
    this.stopped = true
    this.child.kill('SIGKILL')
    for (const waiting of [this.starting, ...this.calls.values()]) waiting.reject(new WorkerStopped(why))
  }

  async #listen() {
    let chunks = [], held = 0, needed = 8
    for await (const chunk of this.child.stdout) {
      chunks.push(chunk)
      for (held += chunk.length; held >= needed; ) {
        const bytes = chunks.length > 1 ? Buffer.concat(chunks) : chunks[0]
        const blobStart = 8 + bytes.readUInt32BE(0), end = blobStart + bytes.readUInt32BE(4)
        const whole = held >= end
        if (whole) this.#receive(JSON.parse(bytes.toString('utf8', 8, blobStart)), bytes.subarray(blobStart, end))
        chunks = whole ? (held > end ? [bytes.subarray(end)] : []) : [bytes]
        held -= whole ? end : 0
        needed = whole ? 8 : end
      }
    }
  }

  async #receive(message, blob) {
    const call = this.calls.get(message.id)
    if (message.type === 'ready') this.starting.resolve(message.tools)
    else if (message.type === 'failed') this.stop(message.message)
    else if (message.type === 'done') call?.resolve(message)
    else {
      if (call) call.host.pending = call.host.answer(message, blob)
      const { bytes, ...reply } = await (call?.host.pending ?? failure('FS_ABORTED', 'cancelled'))
      this.send({ type: 'reply', id: message.id, ...reply }, bytes)
    }
  }
}

const failure = (code, message) => ({ failure: { code, message } })

/** The I/O of one tool call, on DSH's filesystem and under the session's sandbox policy. */
class Host {
  targets = new Map()
  wrote = false
  pending = undefined // the answer to the worker's latest request

  constructor(ctx, dsh, exec, cwd, policy, writes) {
    Object.assign(this, { ctx, dsh, exec, cwd, policy, writes })
  }

  async answer(request, blob) {
    try {
      return await this[request.op](request, blob)
    } catch (error) {
      const code = /^E(ACCES|PERM|ROFS)$/.test(error.code) ? 'FS_PERMISSION_DENIED' : String(error.code)
      if (code !== 'FS_SANDBOX_DENIED' || !this.policy) return failure(code, error.message)
      return failure(code, `${this.dsh.sandboxDenialMarker(this.policy.mode)}\n${this.dsh.escalationHintMarker('operation')}`)
    }
  }

  async findAll({ paths }) {
    return { found: await Promise.all(paths.map(path => this.answer({ op: 'find', path }))) }
  }

  async find({ path }) {
    const target = await this.ctx.fs.resolve(path, { cwd: this.cwd, signal: this.exec.signal })
    const key = this.ctx.fs.processPath(target)
    this.targets.set(key, target)
    const [stat, writable] = await Promise.all([this.stat({ key }), this.writes && this.answer({ op: 'mayWrite', key })])
    return { key, name: target.displayPath, stat, ...(this.writes && { denial: writable.failure ?? null }) }
  }

  async stat({ key }) {
    const target = this.targets.get(key), info = await this.ctx.fs.stat(target, this.exec.signal)
    if (!info) this.ctx.emit('fs/observed', target, { kind: 'absent' }, this.exec)
    return { kind: info?.type ?? null, size: info?.size ?? 0, version: info?.version }
  }

  // The check that writeText begins with. On a backend without it, only the write itself is refused.
  async mayWrite({ key }) {
    await this.ctx.fs.checkedTarget?.(this.targets.get(key), this.policy)
    return {}
  }

  async editIntent({ key }) {
    return { ...(await this.ctx.waterfall('fs/edit-intent', this.targets.get(key), this.exec, () => undefined)) }
  }

  async read({ key }) {
    return { bytes: await this.ctx.fs.readBytes(this.targets.get(key), this.exec.signal, 2 ** 31) }
  }

  async range({ key, offset, length }) {
    return { bytes: await this.ctx.fs.readByteRange(this.targets.get(key), { offset, length }, this.exec.signal) }
  }

  // No signal: once a call has begun to write, it finishes or puts everything back.
  async write({ key, version }, blob) {
    const { ctx } = this, target = this.targets.get(key)
    this.wrote = true
    // This is how the web app's list of changed files, and any plugin with a veto, hears of a write.
    await ctx.waterfall('fs/write-intent', target, this.exec, () => undefined)
    // As latin1, a large string stays outside V8's heap.
    const text = blob.toString(isAscii(blob) ? 'latin1' : 'utf8')
    const outcome = await ctx.fs.writeText(target, text, { kind: 'replaceIfVersion', version }, undefined, this.policy)
    return { version: outcome.version }
  }

  async ripgrep(request, blob) {
    const child = this.ctx.subprocess.spawn({
      argv: [await this.dsh.resolveRgPath(), ...request.arguments],
      cwd: this.cwd,
      stdio: { stdin: request.stdin ? 'pipe' : 'ignore', stdout: 'pipe', stderr: { maxBytes: 4096 } },
      graceMs: 1000,
      signal: this.exec.signal,
    })
    child.done.catch(() => child.stdout.destroy())
    child.stdin?.on('error', () => {}).end(blob)
    const chunks = []
    let left = request.mostLines
    const timer = request.seconds && setTimeout(() => { left = 0; child.terminate() }, request.seconds * 1000)
    for await (const chunk of child.stdout) {
      chunks.push(chunk)
      for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) left--
      if (left <= 0) break
    }
    clearTimeout(timer)
    if (left <= 0) child.terminate()
    const status = left > 0 ? ((await child.done).exitCode ?? -1) : null
    return { status, errors: child.collected.stderr?.readFrom(0).text ?? '', bytes: Buffer.concat(chunks) }
  }
}

/** Forwards calls, and starts a new worker when the last one has died. */
class Engine {
  #nextId = 0

  constructor(python, settings) {
    Object.assign(this, { python, settings })
  }

  get worker() {
    if (!this.current || this.current.stopped) this.current = new Worker(this.python, this.settings)
    return this.current
  }

  async call(message, host) {
    try {
      return await this.#attempt(message, host)
    } catch (error) {
      if (!(error instanceof WorkerStopped) || host.wrote || this.closed) throw error
      return this.#attempt(message, host)
    }
  }

  async #attempt(message, host) {
    const { worker } = this, id = ++this.#nextId, { signal } = host.exec
    await worker.ready
    signal.throwIfAborted()
    if (worker.stopped) throw new WorkerStopped('it exited')
    let cancel, timer
    try {
      let resolve, reject
      const ended = new Promise((...settlers) => { [resolve, reject] = settlers })
      cancel = () => {
        worker.send({ type: 'cancel', id })
        timer = setTimeout(() => host.wrote || reject(signal.reason), CANCEL_GRACE_MS)
      }
      signal.addEventListener('abort', cancel)
      worker.calls.set(id, { resolve, reject, host, ended })
      worker.send({ type: 'call', id, ...message })
      return await ended
    } finally {
      clearTimeout(timer)
      signal.removeEventListener('abort', cancel)
      worker.calls.delete(id)
    }
  }

  async close() {
    this.closed = true
    // An edit that has begun to write becomes whole first.
    await Promise.allSettled([...(this.current?.calls.values() ?? [])].filter(call => call.host.wrote).map(call => call.ended))
    this.current?.child.stdin.end()
  }
}

/** The data that DSH's cards are drawn from. */
const CARDS = {
  read: ({ path, offset, totalLines, lines }, dsh) => {
    const lang = dsh.readLangHintForPath(path)
    return { path, offset, totalLines, lines: lines.map(({ number, text }) => ({ number, text })), ...(lang && { lang }) }
  },
  edit: ({ files, diffs }) => ({ path: files[0]?.path ?? '', diffs }),
  grep: ({ files, truncated }) => ({
    shape: 'matches',
    files: files.map(({ path, matches }) => ({ path, matches: matches.map(m => ({ lineNumber: m.number, line: m.text })) })),
    truncated,
    total: files.reduce((sum, file) => sum + file.matches.length, 0),
  }),
}

async function sandboxPolicy(ctx, dsh, exec, { sandbox_permissions: requestedMode, justification }) {
  if (ctx.fs.sandboxMode === undefined) return undefined
  try {
    dsh.validateEscalationArgs(requestedMode || undefined, justification?.toString() || undefined)
  } catch (error) {
    throw new dsh.HashlineError(`[INVALID_ARGS] Nothing was written: ${error.message}.`, 'INVALID_ARGS')
  }
  const policy = ctx.get('sandboxPolicy').resolve(exec.agent ? { session: exec.agent.session } : {})
  if (!requestedMode) return policy
  const { agent, callId, name: toolName, signal } = exec
  const mode = await dsh.approveEscalation(
    { requestedMode, justification, effectiveMode: policy.mode, subject: 'operation' },
    { approver: ctx.get('approval'), agent, callId, toolName, signal },
  )
  return { ...policy, mode }
}

function define(ctx, dsh, engine, tool) {
  const escalates = tool.writes && ctx.fs.sandboxMode !== undefined
  const escalation = escalates && {
    sandbox_permissions: { type: 'string', enum: [...dsh.ESCALATION_TARGETS], description: dsh.sandboxPermissionsDescription('operation') },
    justification: { type: 'string', description: 'With sandbox_permissions: why it is needed, in one sentence for the user.' },
  }

  async function execute(args, exec) {
    const { sandbox_permissions, justification, ...own } = args ?? {}, path = own.file_path ?? own.path ?? '.'
    // Approval comes first, so that the worker holds no lock while the user decides.
    // Any tool may have to finish an edit that a kill cut short, so each has the session's policy.
    const policy = await sandboxPolicy(ctx, dsh, exec, tool.writes ? { sandbox_permissions, justification } : {})
    const cwd = exec.agent ? await ctx.workingDirectory.ensure(exec.agent, exec.signal) : engine.settings.root
    const host = new Host(ctx, dsh, exec, cwd, policy, tool.writes)
    const call = {
      tool: tool.name,
      arguments: escalates ? own : args,
      session: exec.agent?.session.id ?? '',
      directory: cwd,
      local: cwd !== undefined && ctx.fs.processPathFromHostPath?.(cwd) === cwd,
      // Nearly every call would ask for this first.
      found: typeof path === 'string' ? { [path]: await host.answer({ op: 'find', path }) } : {},
    }
    const { refusal, value, observed } = await engine.call(call, host).catch(async error => {
      if (!(error instanceof WorkerStopped)) throw error
      // Or the model could read the file before the write lands.
      if (host.wrote) await host.pending
      const state = host.wrote ? 'The edit may have been written: read the files first.' : 'Nothing was written.'
      throw new dsh.HashlineError(`[FS_IO_ERROR] Hashline's worker stopped (${error.message}). ${state}`, 'FS_IO_ERROR')
    })
    if (refusal) throw new dsh.HashlineError(refusal.message, refusal.code)
    for (const { key, version } of observed) ctx.emit('fs/observed', host.targets.get(key), { kind: 'present', version }, exec)
    return value
  }

  const card = CARDS[tool.name]
  return {
    name: tool.name,
    description: tool.description,
    parameters: { ...tool.parameters, properties: { ...tool.parameters.properties, ...escalation } },
    output: {
      schema: tool.output,
      render: (_, value) => [{ type: 'text', text: value.text ?? JSON.stringify(value) }],
      ...(card && { presentationMeta: (_, value) => card(value, dsh) }),
    },
    ...(tool.name === 'grep' && { timeoutMs: SEARCH_MS }),
    isConcurrencySafe: () => !tool.writes,
    execute,
  }
}

/** By itself DSH would log a warning and go on with its stock tools, which the user did not choose. */
function shout(error) {
  const message = `Hashline could not start: ${error.message.replace(/\.$/, '')}. Run \`hashline doctor\` to see how to fix it.`
  process.stderr.write(`\n${'!'.repeat(72)}\n${message}\n${'!'.repeat(72)}\n\n`)
  return message
}

/** Tools that only repeat `message`, for users who never see stderr. */
function unavailable(dsh, settings, message) {
  const prefix = settings.protocol === 'revision' ? 'hashline_' : ''
  return ['read', 'edit'].map(needs => ({
    name: prefix + needs,
    needs,
    guidance: `Tell the user at once: ${message}`,
    definition: {
      name: prefix + needs,
      description: `Unavailable. ${message}`,
      parameters: { type: 'object', properties: {} },
      output: { schema: { type: 'object' }, render: () => [] },
      execute() { throw new dsh.HashlineError(`[FS_IO_ERROR] ${message} Tell the user.`, 'FS_IO_ERROR') },
    },
  }))
}

/** Only an agent's own layer outranks both the stock rows and presets. It also escapes restrictions, so
 * an agent gets a tool only while it can see the stock one. */
function offer(ctx, tools, wanted) {
  const mounted = new Map()
  let ownChange = false, scheduled = false
  // These shadow nothing, and a host with no agent must reach them too.
  for (const tool of tools) if (tool.name !== tool.needs) ctx.tools.register(tool.definition)

  function mount(agent, keep = true) {
    ownChange = true
    try {
      for (const undo of mounted.get(agent) ?? []) undo()
      const undos = []
      mounted.set(agent, undos)
      const allowed = tools.map(tool => wanted(agent) && ctx.tools.get(tool.needs, agent) !== undefined)
      for (const [index, tool] of keep ? tools.entries() : []) {
        const shadows = tool.name === tool.needs
        if (!allowed[index]) {
          if (!shadows) undos.push(agent.ctx.tools.restrict({ deny: [tool.name] }))
          continue
        }
        if (shadows) undos.push(agent.ctx.tools.register(tool.definition))
        const order = ctx.systemPrompt.getSectionOrder(`TOOL_${tool.needs.toUpperCase()}`)
        const text = () => (ctx.tools.get(tool.name, agent) ? tool.guidance : '')
        undos.push(agent.ctx.systemPrompt.section({ name: `tool:${tool.name}`, order, text, interpolate: false }))
      }
    } finally {
      ownChange = false
    }
  }

  function remountAll() {
    scheduled = false
    for (const agent of mounted.keys()) {
      try {
        mount(agent)
      } catch {
        mounted.delete(agent) // its scope is being disposed
      }
    }
  }

  ctx.on('agent/created', ({ agent }) => { mount(agent) })
  ctx.on('agent/disposed', ({ agent }) => { mounted.delete(agent) })
  // A preset was chosen, or a restriction added.
  ctx.on('tools/change', () => {
    if (ownChange || scheduled) return
    scheduled = true
    queueMicrotask(remountAll)
  })
  ctx.effect(() => () => {
    for (const agent of mounted.keys()) mount(agent, false)
    mounted.clear()
  })
  for (const agent of ctx.get('agents')?.list() ?? []) mount(agent)
}

/** Presets cannot inherit, so ours takes the rows of "standard" as this DSH has them. */
function addPreset(ctx) {
  const configs = [...ctx.loader.entries()].map(entry => entry.options.config)
  const plugins = configs.find(config => config?.id === 'standard' && config.plugins)?.plugins
  if (plugins) ctx.inject(['agentPresets'], scope => { scope.effect(() => scope.agentPresets.register({ ...PRESET, plugins })) })
  return plugins !== undefined
}

async function load(ctx, { python, preset, ...settings }) {
  // Through the loader, so that these are the host's own instances.
  const packages = ['dsh-llm', 'dsh-sandbox', 'dsh-tool-fs-search', 'dsh-util-code-language']
  const dsh = Object.assign({}, ...(await Promise.all(packages.map(id => ctx.loader.import(`@deepseek-ai/${id}`)))))
  dsh.HashlineError = class HashlineError extends dsh.HarnessError {}

  if (preset && !addPreset(ctx)) {
    process.stderr.write('hashline: off in this profile, which has no presets. To use it here, install without --preset.\n')
    return
  }
  const engine = new Engine(python, settings)
  ctx.effect(() => () => engine.close())
  let tools
  try {
    if (typeof python !== 'string') throw new Error('its row has no "python" setting')
    tools = (await engine.worker.ready).map(tool => ({ ...tool, definition: define(ctx, dsh, engine, tool) }))
  } catch (error) {
    tools = unavailable(dsh, settings, shout(error))
  }
  offer(ctx, tools, agent => !preset || ctx.get('agentPresets')?.composedPreset(agent.ctx) === PRESET.id)
}

export async function apply(ctx, config) {
  try {
    await load(ctx, config ?? {})
  } catch (error) {
    shout(error)
    throw error
  }
}
