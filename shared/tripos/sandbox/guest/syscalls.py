"""System call numbers, from the kernel's headers, each as name:x86-64:AArch64."""

from __future__ import annotations

import os
import sys

# These act only on the caller and what it has open, or on paths that Landlock rules over.
_HARMLESS = """
read:0:63 write:1:64 close:3:57 stat:4: fstat:5:80 lstat:6: newfstatat:262:79 statx:332:291
statfs:137:43 fstatfs:138:44 lseek:8:62 pread64:17:67 pwrite64:18:68 readv:19:65 writev:20:66
preadv:295:69 pwritev:296:70 preadv2:327:286 pwritev2:328:287 access:21: faccessat:269:48
faccessat2:439:439 pipe:22: pipe2:293:59 dup:32:23 dup2:33: dup3:292:24 close_range:436:436
sendfile:40:71 copy_file_range:326:285 splice:275:76 tee:276:77 flock:73:32 fsync:74:82
fdatasync:75:83 ftruncate:77:46 fadvise64:221:223 getdents:78: getdents64:217:61 getcwd:79:17
chdir:80:49 fchdir:81:50 rename:82: renameat:264:38 renameat2:316:276 mkdir:83: mkdirat:258:34
rmdir:84: creat:85: link:86: linkat:265:37 unlink:87: unlinkat:263:35 symlink:88: symlinkat:266:36
readlink:89: readlinkat:267:78 mknod:133: mknodat:259:33 umask:95:166 mmap:9:222 mprotect:10:226
munmap:11:215 brk:12:214 mremap:25:216 msync:26:227 mincore:27:232 madvise:28:233
membarrier:324:283 get_mempolicy:239:236 poll:7: ppoll:271:73 select:23: pselect6:270:72
epoll_create:213: epoll_create1:291:20 epoll_ctl:233:21 epoll_wait:232: epoll_pwait:281:22
epoll_pwait2:441:441 eventfd:284: eventfd2:290:19 signalfd:282: signalfd4:289:74
timerfd_create:283:85 timerfd_settime:286:86 timerfd_gettime:287:87 rt_sigprocmask:14:135
rt_sigreturn:15:139 rt_sigpending:127:136 rt_sigtimedwait:128:137 rt_sigsuspend:130:133
sigaltstack:131:132 pause:34: restart_syscall:219:128 nanosleep:35:101 clock_nanosleep:230:115
clock_gettime:228:113 clock_getres:229:114 gettimeofday:96:169 time:201: times:100:153 alarm:37:
getitimer:36:102 setitimer:38:103 timer_create:222:107 timer_settime:223:110 timer_gettime:224:108
timer_getoverrun:225:109 timer_delete:226:111 execve:59:221 execveat:322:281 exit:60:93
exit_group:231:94 wait4:61:260 waitid:247:95 pidfd_open:434:434 futex:202:98 set_tid_address:218:96
set_robust_list:273:99 rseq:334:293 arch_prctl:158: sched_yield:24:124 sched_getaffinity:204:123
sched_getparam:143:121 sched_getscheduler:145:120 sched_get_priority_max:146:125
sched_get_priority_min:147:126 getpriority:140:141 getcpu:309:168 getpid:39:172 getppid:110:173
gettid:186:178 getuid:102:174 geteuid:107:175 getgid:104:176 getegid:108:177 getresuid:118:148
getresgid:120:150 getgroups:115:158 getpgrp:111: getpgid:121:155 getsid:124:156 setpgid:109:154
setsid:112:157 capget:125:90 getrlimit:97:163 setrlimit:160:164 getrusage:98:165 sysinfo:99:179
uname:63:160 getrandom:318:278 sendto:44:206 recvfrom:45:207 sendmsg:46:211 recvmsg:47:212
shutdown:48:210 getsockname:51:204 getpeername:52:205 getsockopt:55:209 setsockopt:54:208
listen:50:201 accept:43:202 accept4:288:242 seccomp:317:277 landlock_restrict_self:446:446
"""

_GUARDED = """
open:2: openat:257:56 truncate:76:45 fallocate:285:47 ioctl:16:29 fcntl:72:25 prctl:157:167
socket:41:198 socketpair:53:199 bind:49:200 connect:42:203 clone:56:220 fork:57: vfork:58:
prlimit64:302:261 setpriority:141:140 sched_setaffinity:203:122 kill:62:129 tkill:200:130
tgkill:234:131 rt_sigqueueinfo:129:138 rt_tgsigqueueinfo:297:240 pidfd_send_signal:424:424
rt_sigaction:13:134 chmod:90: fchmod:91:52 fchmodat:268:53 fchmodat2:452:452 utimensat:280:88
chown:92: fchown:93:55 lchown:94: fchownat:260:54 setuid:105:146 setgid:106:144 setreuid:113:145
setregid:114:143 setresuid:117:147 setresgid:119:149 getxattr:191:8 lgetxattr:192:9
fgetxattr:193:10 listxattr:194:11 llistxattr:195:12 flistxattr:196:13 setxattr:188:5
lsetxattr:189:6 fsetxattr:190:7 removexattr:197:14 lremovexattr:198:15 fremovexattr:199:16
capset:126:91
"""

# The column above, and the kernel's AUDIT_ARCH value.
_MACHINES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}


class SyscallTable:
    """The calls of this machine. A call that it lacks is left out."""

    def __init__(self) -> None:
        machine = os.uname().machine
        if machine not in _MACHINES or sys.maxsize < 2**32:
            raise OSError(f"only 64-bit x86 and Arm are supported, and this is {machine}")
        column, self.architecture = _MACHINES[machine]
        self.harmless = _numbers(_HARMLESS, column)
        self.numbers = {**self.harmless, **_numbers(_GUARDED, column)}


def _numbers(table: str, column: int) -> dict[str, int]:
    rows = (entry.split(":") for entry in table.split())
    return {row[0]: int(row[column]) for row in rows if row[column]}
