// What has happened in a session without Hashline: stock writes, and compaction.
const writes = new WeakMap(), compactions = new WeakMap()

export function watchWrites(ctx) {
  ctx.on('fs/observed', (target, { version }, actor) => {
    const session = actor?.name === 'write' && actor.agent?.session
    if (!session) return
    if (!writes.has(session)) writes.set(session, new Map())
    writes.get(session).set(target.targetKey, version)
  })
}

export const isOwnWrite = (session, target, version) => writes.get(session)?.get(target.targetKey) === version

/** The ids of the calls whose results the model no longer has whole. From the log, so it survives a resume. */
export function compactedCalls(session) {
  if (!compactions.has(session)) compactions.set(session, { seq: 0, calls: new Set() })
  const known = compactions.get(session)
  for (; known.seq < session.seq; known.seq++) {
    const event = session.eventAt(known.seq)
    if (event?.type !== 'compaction/prune' && event?.type !== 'compaction/summary') continue
    for (const seq of event.data.shadowedSeqs) known.calls.add(session.eventAt(seq)?.data.message?.source?.callId)
  }
  return known.calls
}

/** The name and arguments of a call that is under way. */
export function loggedCall(session, id) {
  for (let seq = session.seq - 1; seq >= 0; seq--) {
    const { type, data } = session.eventAt(seq) ?? {}
    if (type === 'turn/start') break
    if (type === 'tool/call' ? data.callId === id : type === 'tool/ptc-dispatch-start' && data.subCallId === id) return data
  }
}
