// The memory of processes, as Linux reports it.
import { readFileSync } from 'node:fs';

/** In MB. `field` is `VmRSS` for now, or `VmHWM` for the peak so far. A process that has ended has none. */
export function memoryOf(pid, field = 'VmRSS') {
  try {
    return Math.round(readFileSync(`/proc/${pid}/status`, 'utf8').match(`${field}:\\s+(\\d+)`)[1] / 100) / 10;
  } catch {
    return 0;
  }
}

/** The peak of each process by the time that `work` ends. */
export async function watchMemory(work, pids) {
  let peaks = pids.map(() => 0);
  const look = () => (peaks = pids.map((pid, index) => Math.max(peaks[index], memoryOf(pid, 'VmHWM'))));
  const timer = setInterval(look, 20);
  await work.finally(() => clearInterval(timer));
  return look();
}
