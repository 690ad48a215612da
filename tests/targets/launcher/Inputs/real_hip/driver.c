// A stand-in for the amdgpu kernel driver, which run.py preloads. Device memory
// is ordinary memory. One thread works through all queues, and executes
// nothing.
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"
enum { FIRST_GPU_ID = 1000 }; // As in run.py.
enum { MAX_FILES = 4096, MAX_QUEUES = 256, MAX_PATH = 4096 };

// It is called for each kernel's packet, once check.py has set it.
void (*volatile real_hip_on_dispatch)(const void *packet, int gpu);

static uint64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// ---- Device files and the topology ----

static char device_files[MAX_FILES];
static long owner;

__attribute__((constructor)) static void remember_owner(void) {
  owner = syscall(SYS_getpid);
}

static int is_device(int fd) {
  return fd >= 0 && fd < MAX_FILES && device_files[fd];
}

static int open_device(void) {
  int fd = memfd_create("real_hip", MFD_CLOEXEC);
  if (fd >= MAX_FILES)
    abort();
  if (fd >= 0)
    device_files[fd] = 1;
  return fd;
}

// Leads a path under the kernel's topology to the one that run.py wrote.
static const char *redirect(const char *path, char *buffer) {
  if (!path || strncmp(path, TOPOLOGY, strlen(TOPOLOGY)))
    return path;
  snprintf(buffer, MAX_PATH, "%s%s", getenv("REAL_HIP_TOPOLOGY"),
           path + strlen(TOPOLOGY));
  return buffer;
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = va_arg(rest, int);
  va_end(rest);
  if (!strcmp(path, "/dev/kfd") || !strncmp(path, "/dev/dri/renderD", 16))
    return open_device();
  return syscall(SYS_openat, AT_FDCWD, path, flags, mode);
}

int close(int fd) {
  // A child of vfork shares this memory, but closes only its own copy of the
  // file.
  if (is_device(fd) && syscall(SYS_getpid) == owner)
    device_files[fd] = 0;
  return syscall(SYS_close, fd);
}

FILE *fopen(const char *path, const char *mode) {
  char buffer[MAX_PATH];
  FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
  return real(redirect(path, buffer), mode);
}

DIR *opendir(const char *path) {
  char buffer[MAX_PATH];
  DIR *(*real)(const char *) = dlsym(RTLD_NEXT, "opendir");
  return real(redirect(path, buffer));
}

void *mmap(void *address, size_t bytes, int protection, int flags, int fd,
           off_t offset) {
  if (is_device(fd)) {
    protection = PROT_READ | PROT_WRITE;
    flags = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    fd = -1;
    offset = 0;
  }
  return (void *)syscall(SYS_mmap, address, bytes, protection, flags, fd,
                         offset);
}

// ---- What ROCr calls of libdrm ----

int drmOpenRender(int minor) { return open_device(); }
int drmClose(int fd) { return close(fd); }
int amdgpu_device_deinitialize(void *device) { return 0; }
int amdgpu_device_get_fd(void *device) { return open_device(); }
const char *amdgpu_get_marketing_name(void *device) { return "stand-in"; }

int amdgpu_device_initialize(int fd, uint32_t *major, uint32_t *minor,
                             void **device) {
  *major = 3;
  *minor = 57;
  *device = (void *)(intptr_t)fd;
  return 0;
}

int amdgpu_query_gpu_info(void *device, void *info) {
  // ROCr reads only the leading fields.
  memset(info, 0, 128);
  return 0;
}

// ---- Queues of AQL packets ----

struct signal {
  int64_t kind;
  volatile int64_t value;
  uint64_t unused[2], started, ended;
};

struct descriptor {
  uint32_t lds_bytes, scratch_bytes, argument_bytes, unused;
  int64_t entry;
};

// The types of packets, and the format of a vendor's packet.
enum { VENDOR = 0, EMPTY = 1, KERNEL = 2, BARRIER_AND = 3 };
enum { BARRIER_VALUE = 2 };

struct packet {
  uint16_t header;
  uint8_t vendor_format, unused[5];
  union {
    struct {
      uint64_t sizes[3];
      struct descriptor *descriptor;
      char **arguments;
    } kernel;
    struct signal *dependencies[6]; // The last is reserved.
    struct {
      struct signal *signal;
      int64_t value, mask;
      uint32_t condition;
    } wait;
  };
  struct signal *completion;
};
_Static_assert(sizeof(struct packet) == 64, "an AQL packet has 64 bytes");

static struct queue {
  volatile int live;
  int gpu;
  struct packet *ring;
  uint64_t capacity;
  volatile uint64_t *read, *written;
} queues[MAX_QUEUES];
static volatile int queue_count;

static int is_ready(const struct packet *packet, int type) {
  if (type == BARRIER_AND)
    for (int i = 0; i < 5; ++i)
      if (packet->dependencies[i] && packet->dependencies[i]->value != 0)
        return 0;
  if (type == VENDOR && packet->vendor_format == BARRIER_VALUE &&
      packet->wait.signal) {
    int64_t seen = packet->wait.signal->value & packet->wait.mask,
            value = packet->wait.value;
    int holds[] = {seen == value, seen != value, seen < value, seen >= value};
    return holds[packet->wait.condition & 3];
  }
  return type != EMPTY;
}

// ROCr loads code with copy kernels, whose older descriptor has no arguments.
static int is_rocr_copy(const struct descriptor *descriptor) {
  return descriptor->entry == 256 && descriptor->argument_bytes == 0;
}

// The arguments are pairs of source and destination addresses, at which the
// copy's phases start. The last pair is its end: the fifth in the aligned
// kernel, and the third in the other.
static void copy_for_rocr(char **pairs) {
  int aligned = pairs[6] - pairs[0] == pairs[7] - pairs[1] &&
                pairs[8] - pairs[0] == pairs[9] - pairs[1];
  memmove(pairs[1], pairs[0], pairs[aligned ? 8 : 4] - pairs[0]);
}

// Finishes the queue's next packet if it can, and says whether it did.
static int step(int index) {
  struct queue *queue = &queues[index];
  if (!queue->live || *queue->read >= *queue->written)
    return 0;
  struct packet *packet = &queue->ring[*queue->read % queue->capacity];
  int type = __atomic_load_n(&packet->header, __ATOMIC_ACQUIRE) & 0xff;
  if (!is_ready(packet, type))
    return 0;

  uint64_t started = nanoseconds();
  void (*on_dispatch)(const void *, int) = real_hip_on_dispatch;
  if (type == KERNEL && is_rocr_copy(packet->kernel.descriptor))
    copy_for_rocr(packet->kernel.arguments);
  else if (type == KERNEL && on_dispatch)
    on_dispatch(packet, queue->gpu);

  struct signal *completion = packet->completion;
  __atomic_store_n(&packet->header, EMPTY, __ATOMIC_RELEASE);
  __atomic_fetch_add(queue->read, 1, __ATOMIC_RELEASE);
  if (completion) {
    completion->started = started;
    completion->ended = nanoseconds();
    __atomic_fetch_sub(&completion->value, 1, __ATOMIC_RELEASE);
  }
  return 1;
}

// Doorbells are plain memory here, so the queues are polled.
static void *poll_queues(void *unused) {
  for (;;) {
    int progress = 0;
    for (int i = 0; i < queue_count; ++i)
      progress |= step(i);
    if (!progress)
      usleep(500);
  }
  return NULL;
}

// ---- The driver's calls ----

static int create_queue(struct kfd_ioctl_create_queue_args *call) {
  int index = queue_count;
  if (call->queue_type != KFD_IOC_QUEUE_TYPE_COMPUTE_AQL ||
      index == MAX_QUEUES) {
    errno = EINVAL;
    return -1;
  }
  queues[index] =
      (struct queue){.live = 1,
                     .gpu = call->gpu_id - FIRST_GPU_ID,
                     .ring = (void *)call->ring_base_address,
                     .capacity = call->ring_size / sizeof(struct packet),
                     .read = (void *)call->read_pointer_address,
                     .written = (void *)call->write_pointer_address};
  call->queue_id = index;
  call->doorbell_offset = 8 * index;
  __atomic_store_n(&queue_count, index + 1, __ATOMIC_RELEASE);
  pthread_t thread;
  if (index == 0 && (errno = pthread_create(&thread, NULL, poll_queues, NULL)))
    return -1;
  return 0;
}

static void
describe_apertures(struct kfd_ioctl_get_process_apertures_new_args *call) {
  struct kfd_process_device_apertures *each =
      (void *)call->kfd_process_device_apertures_ptr;
  call->num_of_nodes = 1;
  for (const char *at = getenv("REAL_HIP_CHIPS"); *at; ++at)
    call->num_of_nodes += *at == ',';
  for (unsigned i = 0; each && i < call->num_of_nodes; ++i)
    each[i] = (struct kfd_process_device_apertures){
        .lds_base = 1ull << 48,
        .lds_limit = (1ull << 48) + UINT32_MAX,
        .scratch_base = 2ull << 48,
        .scratch_limit = (2ull << 48) + UINT32_MAX,
        .gpuvm_base = 1 << 24,
        .gpuvm_limit = (1ull << 47) - 1,
        .gpu_id = FIRST_GPU_ID + i};
}

// ROCr has already reserved the addresses.
static void allocate(struct kfd_ioctl_alloc_memory_of_gpu_args *call) {
  static uint64_t handles;
  call->handle = __atomic_add_fetch(&handles, 1, __ATOMIC_RELAXED);
  if (call->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR)
    return;
  call->mmap_offset = call->handle << 12;
  if (call->va_addr)
    mprotect((void *)call->va_addr, call->size, PROT_READ | PROT_WRITE);
}

static void create_event(struct kfd_ioctl_create_event_args *call) {
  static uint32_t events;
  call->event_id =
      __atomic_add_fetch(&events, 1, __ATOMIC_RELAXED) % KFD_SIGNAL_EVENT_LIMIT;
  call->event_slot_index = call->event_trigger_data = call->event_id;
  call->event_page_offset = 4096;
}

static void read_clocks(struct kfd_ioctl_get_clock_counters_args *call) {
  call->gpu_clock_counter = call->cpu_clock_counter =
      call->system_clock_counter = nanoseconds();
  call->system_clock_freq = 1000000000;
}

#define AS(name) ((struct kfd_ioctl_##name##_args *)call)

int ioctl(int fd, unsigned long request, ...) {
  va_list rest;
  va_start(rest, request);
  void *call = va_arg(rest, void *);
  va_end(rest);
  if (!is_device(fd))
    return syscall(SYS_ioctl, fd, request, call);

  // By number alone: the size in a request differs between versions of the
  // header.
  switch (_IOC_NR(request)) {
  case _IOC_NR(AMDKFD_IOC_GET_VERSION):
    AS(get_version)->major_version = 1;
    AS(get_version)->minor_version = 14;
    break;
  case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
    describe_apertures(call);
    break;
  case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
    allocate(call);
    break;
  case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
    AS(map_memory_to_gpu)->n_success = AS(map_memory_to_gpu)->n_devices;
    break;
  case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU):
    AS(unmap_memory_from_gpu)->n_success = AS(unmap_memory_from_gpu)->n_devices;
    break;
  case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
    AS(get_available_memory)->available = 4ull << 30;
    break;
  case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS):
    read_clocks(call);
    break;
  case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
    if (AS(set_xnack_mode)->xnack_enabled < 0)
      AS(set_xnack_mode)->xnack_enabled = 0;
    break;
  case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
    create_event(call);
    break;
  case _IOC_NR(
      AMDKFD_IOC_WAIT_EVENTS): // After a timeout, ROCr reads its signal again.
    usleep(1000);
    AS(wait_events)->wait_result = KFD_IOC_WAIT_RESULT_TIMEOUT;
    break;
  case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
    return create_queue(call);
  case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
    queues[AS(destroy_queue)->queue_id].live = 0;
    usleep(
        2000); // Lets the polling thread leave the ring before it is unmapped.
    break;
  }
  return 0;
}
