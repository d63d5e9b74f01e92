/* What tcp_bbr.c, tcp_rate.c and win_minmax.c use of the kernel beyond kernel.h. */
#ifndef CUBICHECK_LINUX_RATE_KERNEL_H
#define CUBICHECK_LINUX_RATE_KERNEL_H

#include "kernel.h"

#define EXPORT_SYMBOL(...)
#define WARN_ONCE(...)
#define WARN_ON_ONCE(...)
#define NSEC_PER_USEC 1000L
#define MSEC_PER_SEC 1000L
#define U32_MAX UINT32_MAX
#define cmpxchg(place, old, new) (*(place) = *(place) == (old) ? (new) : *(place))
#define div_u64(a, b) ((u64)(a) / (u32)(b))
#define div64_long(a, b) ((s64)(a) / (s64)(b))
#define msecs_to_jiffies(ms) usecs_to_jiffies(USEC_PER_MSEC*(ms))
/* The kernel's takes an unsigned number as signed. */
#define abs(x) (sizeof(x) <= sizeof(s32) ? llabs((s32)(x)) : llabs((s64)(x)))

#define TCP_INIT_CWND 10
#define TCP_CONG_NON_RESTRICTED 1
#define GSO_LEGACY_MAX_SIZE 65536U
#define MAX_TCP_HEADER 320
#define SKB_TRUESIZE(bytes) (bytes)
#define TCPCB_SACKED_ACKED 0x01
#define TCPCB_RETRANS 0x92
#define TCPCB_DELIVERED_CE_MASK 0xFFFFFU
enum { INET_DIAG_VEGASINFO = 3, INET_DIAG_BBRINFO = 16 };

struct rate_sample {
  u64 prior_mstamp;
  u32 prior_delivered, prior_delivered_ce;
  s32 delivered, delivered_ce;
  long interval_us, rtt_us;
  u32 snd_interval_us, rcv_interval_us;
  int losses;
  u32 acked_sacked, prior_in_flight, last_end_seq;
  bool is_app_limited, is_retrans, is_ack_delayed;
};

union tcp_cc_info {
  struct {
    u32 bbr_bw_lo, bbr_bw_hi, bbr_min_rtt, bbr_pacing_gain, bbr_cwnd_gain;
  } bbr;
};

/* A buffer is only its control block. */
#define sk_buff tcp_skb_cb
struct tcp_skb_cb {
  u64 sent_us;
  u32 end_seq;
  u8 sacked;
  struct {
    u64 first_tx_mstamp, delivered_mstamp;
    u32 delivered, delivered_ce, is_app_limited;
  } tx;
};

#define TCP_SKB_CB(skb) (skb)
#define tcp_skb_timestamp_us(skb) ((skb)->sent_us)
#define tcp_skb_sent_after(t1, t2, seq1, seq2) ((t1) > (t2) || ((t1) == (t2) && after(seq1, seq2)))
#define tcp_stamp_us_delta(t1, t0) ((u32)max_t(s64, (t1) - (t0), 0))
#define tcp_min_rtt(tp) ((tp)->min_rtt_us)
#define tcp_packets_in_flight(tp) ((tp)->packets_out)
#define inet_csk(sk) tcp_sk(sk)
#define sk_wmem_alloc_get(sk) 0

/* Set before each call into the module, to the generator of the connection that it is about. */
static _Thread_local u64* random_state;

static inline u32 prandom_u32_max(u32 limit) {
  *random_state = *random_state * 6364136223846793005U + 1442695040888963407U;
  return (u32)((*random_state >> 32) * limit >> 32);
}
#define get_random_u32_below prandom_u32_max

#endif
