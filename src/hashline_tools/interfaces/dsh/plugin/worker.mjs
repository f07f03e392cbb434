// The Python worker: its process, its frames, and a new one when it has died.
import { spawn } from 'node:child_process'
import { tmpdir } from 'node:os'

const PROTOCOL = 2
const START_MS = 60_000
const CANCEL_GRACE_MS = 2000
const NO_BYTES = Buffer.alloc(0)
// A list of what the worker needs, so that no API key can reach it.
const ENVIRONMENT =
  /^(PATH|HOME|USERPROFILE|LOCALAPPDATA|APPDATA|SYSTEMROOT|TMPDIR|TEMP|TMP|LANG|LC_ALL|LC_CTYPE|LD_LIBRARY_PATH|XDG_STATE_HOME|HASHLINE_STATE_DIR)$/i

export class WorkerStopped extends Error {}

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

export const failure = (code, message) => ({ failure: { code, message } })

/** Forwards calls, and starts a new worker when the last one has died. */
export class Engine {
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
      await host.gates.settle()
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
      const { promise: ended, resolve, reject } = Promise.withResolvers()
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

  /** An edit that has begun to write becomes whole. */
  async finish() {
    await Promise.allSettled([...(this.current?.calls.values() ?? [])].filter(call => call.host.wrote).map(call => call.ended))
  }

  async close() {
    this.closed = true
    await this.finish()
    this.current?.child.stdin.end()
  }
}
