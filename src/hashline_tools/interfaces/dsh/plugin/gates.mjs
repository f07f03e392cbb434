// Users' guards see only a call's name and top-level arguments. So for each file that those do not show, a stock
// call stands in: it takes DSH's whole pipeline as a nested call, and only the tool's body is left out.
import { textOf } from './sessions.mjs'

export const STAND_IN = ':hashline:'
export const OWN_FILE = ':own' // ends the id of the stand-in for the file that the call itself names
const UNOBSERVED = ['FS_NOT_OBSERVED', 'FS_NOT_FOUND']

export const denied = message => Object.assign(new Error(message), { code: 'FS_PERMISSION_DENIED' })

export class Gates {
  #held = []
  #count = 0
  #waiting = new Set() // for a gate, such as the user

  constructor(ctx, exec) {
    Object.assign(this, { ctx, exec })
  }

  /** Throws unless every gate lets the file through. Gives what DSH has observed of it, and what a hook said. */
  async admit(target, intents, standIn) {
    let observed = {}
    const body = async actor => { for (const kind of intents) observed = await this.#intent(kind, target, actor) }
    const remark = await (standIn ? this.#send(standIn, body) : body(this.exec))
    return { ...observed, ...(remark && { remark: remark.text }) }
  }

  /** The stand-ins end as the call did. Gives what their hooks then had to say. */
  async settle(value) {
    for (const stop of this.#waiting) stop.abort()
    const remarks = []
    for (const end of this.#held.splice(0)) remarks.push(await end(value))
    return remarks.filter(Boolean)
  }

  async #intent(kind, target, actor) {
    const ask = () => this.ctx.waterfall(`fs/${kind}-intent`, target, actor, () => undefined)
    const observe = observation => this.ctx.emit('fs/observed', target, observation, this.exec)
    try {
      return { ...(await ask()) }
    } catch (error) {
      if (!UNOBSERVED.includes(error.code)) throw denied(error.message)
    }
    // A veto may wait behind the rule that a file is read first. No write matches this version.
    observe({ kind: 'present', version: 'unread' })
    try {
      await ask()
    } catch (error) {
      throw denied(error.message)
    } finally {
      observe({ kind: 'absent' })
    }
    return { unread: true }
  }

  async #send({ name, arguments: args, value, ourValue, waits }, body) {
    const { ctx, exec } = this, { agent, rootCallId } = exec, tool = ctx.tools.get(name, agent)
    if (!tool && agent) throw denied(`that takes the ${name} tool, which this agent does not have.`)
    if (!tool) return body(exec)
    const isOwnFile = name === exec.name && args.file_path === exec.arguments?.file_path
    const callId = `${exec.callId}${STAND_IN}${++this.#count}${isOwnFile ? OWN_FILE : ''}`, stop = new AbortController()
    const reached = Promise.withResolvers(), outcome = Promise.withResolvers()
    // Added last, so it runs inside every other listener. On the root, so it stays if this plugin is unloaded meanwhile.
    const unlisten = ctx.root.on('tools/execute', async (call, next) => {
      if (call.callId !== callId) return next()
      try {
        await body(call)
        stop.signal.throwIfAborted() // nobody would settle it
        reached.resolve()
        return { isError: false, value: await outcome.promise }
      } catch (error) {
        stop.abort() // a listener that tries again must not reach the real tool
        throw error
      }
    })
    const schema = { name, description: tool.description, parameters: tool.parameters }
    const signal = AbortSignal.any([exec.signal, stop.signal])
    const logEnd = this.#log({ rootCallId, parentCallId: rootCallId, subCallId: callId, name, arguments: args })
    const call = { name, schema, arguments: args, callId, rootCallId, agent, parent: exec.token, signal }
    const ended = ctx.tools.execute(call).then(result => {
      logEnd(result)
      for (const context of result.additionalContexts ?? []) exec.deferContext(context)
      return result
    })
    this.#waiting.add(stop)
    const early = await Promise.race([reached.promise, ended]).finally(() => {
      this.#waiting.delete(stop)
      unlisten()
    })
    if (early) throw denied(early.error?.message ?? 'a plugin answered in place of the tool.')
    const end = async real => {
      const isTheResult = waits && name === exec.name && name !== 'edit'
      const given = isTheResult ? real : { ...value, ...(tool.isHashline && ourValue) }
      if (real) outcome.resolve(given)
      else outcome.reject(new Error('The call that this stood in for did not succeed.'))
      const result = await ended, text = textOf(result.content)
      const isChanged = () => (isTheResult || !waits) && !text.includes(textOf(tool.output.render(args, given)))
      return real && (result.isError || isChanged()) && { ...result, text, isTheResult }
    }
    return waits ? void this.#held.push(end) : end({})
  }

  // DSH's Auto review judges only nested calls that are in the log. Elsewhere they would just crowd the page.
  #log(entry) {
    const session = this.exec.agent?.session
    if (!session || this.ctx.get('permissionPresets')?.current(session) !== 'auto') return () => {}
    session.append('tool/ptc-dispatch-start', entry)
    return ({ isError, content }) => session.append('tool/ptc-dispatch', { ...entry, isError, content })
  }
}
