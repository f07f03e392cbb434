// What DSH has done in a session, as far as Hashline's calls depend on it.
const records = new WeakMap()

export const textOf = content => content.map(block => block.text ?? '').join('')

/** Each is by a file's key. `writes`: the version that stock `write` left. `cleared`: a read of it has passed every
 * guard and hook unchanged. `legacy`: its encoding, which is not UTF-8. */
export function recordOf(session = {}) {
  if (!records.has(session)) records.set(session, { writes: new Map(), cleared: new Set(), legacy: new Map(), compacted: new Set(), seq: 0 })
  return records.get(session)
}

/** Our reads that are under way, each with the file and the text that we gave. */
export const reads = new WeakMap()

export function watch(ctx) {
  ctx.on('fs/observed', ({ targetKey }, { version }, actor) => {
    if (actor?.name !== 'write' || !version) return
    const record = recordOf(actor.agent?.session)
    record.writes.set(targetKey, version)
    record.cleared.add(targetKey)
    record.legacy.delete(targetKey)
  })
  ctx.on('tools/result', (exec, result) => {
    const read = reads.get(exec)
    if (read) recordOf(exec.agent?.session).cleared[textOf(result.content).includes(read.text) ? 'add' : 'delete'](read.key)
  })
  // DSH would refuse it as unread, and send the model to read it again for ever.
  ctx.on('fs/write-intent', async (target, actor, next) => {
    const encoding = actor?.name === 'write' && recordOf(actor.agent?.session).legacy.get(target.targetKey)
    if (encoding && (await ctx.fs.stat(target))) throw new Error(`${target.displayPath} is in ${encoding}, and write would make it UTF-8. Use edit.`)
    return next()
  }, { prepend: true })
}

/** The ids of the calls whose results the model no longer has whole. From the log, so it survives a resume. */
export function compactedCalls(session) {
  const known = recordOf(session)
  for (; known.seq < session.seq; known.seq++) {
    const event = session.eventAt(known.seq)
    if (event?.type !== 'compaction/prune' && event?.type !== 'compaction/summary') continue
    for (const seq of event.data.shadowedSeqs) known.compacted.add(session.eventAt(seq)?.data.message?.source?.callId)
  }
  return known.compacted
}

/** The name and arguments of a call that is under way. */
export function loggedCall(session, id) {
  for (let seq = session.seq - 1; seq >= 0; seq--) {
    const { type, data } = session.eventAt(seq) ?? {}
    if (type === 'turn/start') break
    if (type === 'tool/call' ? data.callId === id : type === 'tool/ptc-dispatch-start' && data.subCallId === id) return data
  }
}
