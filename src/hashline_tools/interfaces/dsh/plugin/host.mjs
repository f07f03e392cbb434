// The I/O of one tool call, on DSH's filesystem and under the session's sandbox policy.
import { isAscii } from 'node:buffer'
import { Gates, denied } from './gates.mjs'
import { compactedCalls, recordOf } from './sessions.mjs'
import { failure } from './worker.mjs'

const NO_SANDBOX_CHECK = 'this version of dsh lacks the sandbox check that Hashline needs. Tell the user to run `hashline doctor`.'

export class Host {
  targets = new Map()
  wrote = false
  pending = undefined // the answer to the worker's latest request

  /** `policyNow` gives the sandbox policy in force. */
  constructor(ctx, dsh, exec, cwd, policyNow, writes) {
    const local = cwd !== undefined && ctx.fs.processPathFromHostPath?.(cwd) === cwd
    Object.assign(this, { ctx, dsh, exec, cwd, policyNow, writes, local })
    Object.assign(this, { policy: policyNow(), gates: new Gates(ctx, exec), record: recordOf(exec.agent?.session) })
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
    const own = info !== undefined && this.record.writes.get(target.targetKey) === info.version
    return { kind: info?.type ?? null, size: info?.size ?? 0, version: info?.version, own, cleared: this.record.cleared.has(target.targetKey) }
  }

  // The check that writeText begins with. It is private, and on a local disk the worker writes too.
  async mayWrite({ key }) {
    const { fs } = this.ctx
    if (this.local && fs.sandboxMode !== undefined && !fs.checkedTarget) throw denied(NO_SANDBOX_CHECK)
    await fs.checkedTarget?.(this.targets.get(key), this.policy)
    return {}
  }

  async admit({ key, intents, standIn }) {
    const target = this.targets.get(key), outcome = await this.gates.admit(target, intents, standIn)
    if (standIn?.waits === false && outcome.remark === undefined) this.record.cleared.add(target.targetKey)
    return outcome
  }

  compacted({ calls }) {
    const gone = compactedCalls(this.exec.agent.session)
    return { calls: calls.filter(call => gone.has(call)) }
  }

  async read({ key }) {
    return { bytes: await this.ctx.fs.readBytes(this.targets.get(key), this.exec.signal, 2 ** 31) }
  }

  async range({ key, offset, length }) {
    return { bytes: await this.ctx.fs.readByteRange(this.targets.get(key), { offset, length }, this.exec.signal) }
  }

  // Every gate has passed. The session's mode may have changed while one of them waited.
  async begin({ keys }) {
    this.policy = this.policyNow()
    for (const key of keys) await this.mayWrite({ key })
    this.wrote = true
    return {}
  }

  // No signal: once a call has begun to write, it finishes or puts everything back.
  async write({ key, version }, blob) {
    // As latin1, a large string stays outside V8's heap.
    const text = blob.toString(isAscii(blob) ? 'latin1' : 'utf8'), guard = { kind: 'replaceIfVersion', version }
    return { version: (await this.ctx.fs.writeText(this.targets.get(key), text, guard, undefined, this.policy)).version }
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
