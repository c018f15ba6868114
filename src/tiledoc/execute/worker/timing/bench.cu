// Keeps the stream busy while the host queues what is to be timed.
extern "C" __global__ void delay(unsigned long long nanoseconds) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do {
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  } while (now - start < nanoseconds);
}

// Counts the words that hold a given value.
extern "C" __global__ void count(const unsigned* words, size_t size, unsigned value,
                                 unsigned long long* total) {
  unsigned long long found = 0;
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
    found += words[i] == value;
  if (found) atomicAdd(total, found);
}
