/** Whether this process's stdout carries a protocol, so that nothing else may be written there. */
export const stdoutUse: { isReserved: boolean } = { isReserved: false };
