// How the advisor reads instructions, for both architectures on either, and the names of callees.
#include <cohort/interop/advisor/command/instruction.hpp>
#include <cohort/interop/advisor/command/library_functions.hpp>

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace {

using namespace cohort::detail::advisor;
using Kind = Instruction::Kind;
using Flow = Instruction::Flow;

constexpr std::uint64_t here = 0x10100;

template <Architecture architecture>
class Instructions : public testing::Test {
 protected:
  /// `hex` must be one whole instruction.
  Instruction decode(const std::string& hex) const {
    std::vector<std::uint8_t> bytes;
    for (std::size_t at = 0; at != hex.size(); at += 2) {
      bytes.push_back(static_cast<std::uint8_t>(std::stoi(hex.substr(at, 2), nullptr, 16)));
    }
    const Instruction instruction = decoder.decode(bytes, here).value();
    EXPECT_EQ(instruction.size, bytes.size()) << hex;
    return instruction;
  }

  void expect_kind(Kind kind, std::initializer_list<const char*> all) const {
    for (const char* hex : all) {
      EXPECT_EQ(decode(hex).kind, kind) << hex;
      EXPECT_EQ(decode(hex).flow, Flow::next) << hex;
    }
  }

  void expect_flow(const char* hex, Flow flow, std::optional<std::uint64_t> target = {}) const {
    EXPECT_EQ(decode(hex).flow, flow) << hex;
    EXPECT_EQ(decode(hex).target, target) << hex;
  }

  /// A wrong guess at where code starts reads data as instructions.
  void expect_to_stay_within_random_bytes() const {
    std::mt19937 random(1);
    for (int trial = 0; trial != 20'000; ++trial) {
      std::vector<std::uint8_t> bytes(random() % 16);
      for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
      if (const auto instruction = decoder.decode(bytes, here)) {
        ASSERT_GT(instruction->size, 0U);
        ASSERT_LE(instruction->size, bytes.size());
      }
    }
  }

  Decoder decoder{architecture};
};
using X86 = Instructions<Architecture::x86_64>;
using Arm = Instructions<Architecture::aarch64>;

TEST_F(X86, Kinds) {
  expect_kind(Kind::integer_division, {
                                          "f7f9",        // idivl %ecx
                                          "48f7742408",  // divq 8(%rsp)
                                          "f6f1",        // divb %cl
                                      });
  expect_kind(Kind::atomic, {
                                "f0480fb111",  // lock cmpxchgq %rdx, (%rcx)
                                "f0830001",    // lock addl $1, (%rax)
                                "488707",      // xchgq %rax, (%rdi)
                            });
  expect_kind(Kind::scalar_arithmetic, {
                                           "f20f5ec1",      // divsd %xmm1, %xmm0
                                           "c4e271bd00",    // vfnmadd231ss (%rax), %xmm1, %xmm0
                                           "62a1f70151d1",  // vsqrtsd %xmm17, %xmm17, %xmm18 {%k1}
                                           "c5eb5fc1",      // vmaxsd %xmm1, %xmm2, %xmm0
                                       });
  expect_kind(Kind::vector_arithmetic,
              {
                  "0f59c1",          // mulps %xmm1, %xmm0
                  "c5ed58c1",        // vaddpd %ymm1, %ymm2, %ymm0
                  "62f28dd1a800",    // vfmadd213pd (%rax){1to8}, %zmm30, %zmm0 {%k1} {z}
                  "62f3fd4809c109",  // vrndscalepd $9, %zmm1, %zmm0
                  "62f56c4858c1",    // vaddph %zmm1, %zmm2, %zmm0
              });
  expect_kind(Kind::other, {
                               "4897",            // xchgq %rax, %rdi
                               "480fb111",        // cmpxchgq %rdx, (%rcx)
                               "c4e26d39c1",      // vpminsd %ymm1, %ymm2, %ymm0
                               "c5fb1000",        // vmovsd (%rax), %xmm0
                               "4829c2",          // subq %rax, %rdx
                               "c4e2ebf6c8",      // mulxq %rax, %rdx, %rcx
                               "c5f892c8",        // kmovw %eax, %k1
                               "62f37d4825c0ff",  // vpternlogd $255, %zmm0, %zmm0, %zmm0
                               "62f2fd499204c8",  // vgatherdpd (%rax,%ymm1,8), %zmm0 {%k1}
                               "f30f1efa",        // endbr64
                           });
}

TEST_F(Arm, Kinds) {
  expect_kind(Kind::integer_division, {
                                          "200cc21a",  // sdiv w0, w1, w2
                                          "2008c29a",  // udiv x0, x1, x2
                                          "20009604",  // sdivr z0.s, p0/m, z0.s, z1.s
                                      });
  expect_kind(Kind::atomic, {
                                "41fce0c8",  // casal x0, x1, [x2]
                                "4100e0b8",  // ldaddal w0, w1, [x2]
                                "5f0020f8",  // stadd x0, [x2]
                                "418020f8",  // swp x0, x1, [x2]
                                "207c5fc8",  // ldxr x0, [x1]
                                "20fc03c8",  // stlxr w3, x0, [x1]
                            });
  expect_kind(Kind::scalar_arithmetic, {
                                           "2018621e",  // fdiv d0, d1, d2
                                           "200c021f",  // fmadd s0, s1, s2, s3
                                           "2098c25f",  // fmul d0, d1, v2.d[1]
                                           "2028e21e",  // fadd h0, h1, h2
                                       });
  expect_kind(Kind::vector_arithmetic, {
                                           "20cc624e",  // fmla v0.2d, v1.2d, v2.2d
                                           "2090a24f",  // fmul v0.4s, v1.4s, v2.s[1]
                                           "2080e265",  // fmad z0.d, p0/m, z1.d, z2.d
                                           "20848c65",  // fdivr z0.s, p1/m, z0.s, z1.s
                                       });
  expect_kind(Kind::other, {
                               "207862fc",  // ldr d0, [x1, x2, lsl #3]
                               "0040e1a5",  // ld1d { z0.d }, p0/z, [x0, x1, lsl #3]
                               "001ce125",  // whilelo p0.d, x0, x1
                               "2000679e",  // fmov d0, x1
                               "20fcdfc8",  // ldar x0, [x1]
                               "207c029b",  // mul x0, x1, x2
                               "fd7bbfa9",  // stp x29, x30, [sp, #-16]!
                           });
}

TEST_F(X86, Flow) {
  expect_flow("75f0", Flow::branch, here + 2 - 16);           // jne
  expect_flow("0f8200010000", Flow::branch, here + 6 + 256);  // jb
  expect_flow("e9f0ffffff", Flow::jump, here + 5 - 16);
  expect_flow("e800010000", Flow::call, here + 5 + 256);
  expect_flow("ff5008", Flow::call);                            // callq *8(%rax)
  expect_flow("3effe0", Flow::leave);                           // notrack jmpq *%rax
  expect_flow("ff24c500104000", Flow::leave);                   // jmpq *0x401000(,%rax,8)
  expect_flow("f3c3", Flow::leave);                             // rep retq
  expect_flow("0f0b", Flow::stop);                              // ud2
  EXPECT_EQ(decode("ff1500010000").pointer, here + 6 + 256);    // callq *256(%rip)
  EXPECT_EQ(decode("f2ff2500010000").pointer, here + 7 + 256);  // bnd jmpq *256(%rip)
}

TEST_F(Arm, Flow) {
  expect_flow("81ffff54", Flow::branch, here - 16);  // b.ne #-16
  expect_flow("000100b4", Flow::branch, here + 32);  // cbz x0, #32
  expect_flow("0001f837", Flow::branch, here + 32);  // tbnz w0, #31, #32
  expect_flow("ffffff17", Flow::jump, here - 4);     // b #-4
  expect_flow("40000094", Flow::call, here + 256);   // bl #256
  expect_flow("20003fd6", Flow::call);               // blr x1
  expect_flow("20021fd6", Flow::leave);              // br x17
  expect_flow("c0035fd6", Flow::leave);              // ret
  expect_flow("007d20d4", Flow::stop);               // brk #1000
  expect_flow("40441025", Flow::next);               // brka p0.b, p1/z, p2.b
  EXPECT_EQ(decode("100000d0").pointer, 0x12000U);   // adrp x16, #8192
  EXPECT_EQ(decode("110e40f9").pointer, 24U);        // ldr x17, [x16, #24]
}

TEST_F(X86, SignsOfHowItWasBuilt) {
  EXPECT_TRUE(decode("0f59c1").is_baseline);       // mulps %xmm1, %xmm0
  EXPECT_FALSE(decode("c5e859c1").is_baseline);    // vmulps %xmm1, %xmm2, %xmm0
  EXPECT_TRUE(decode("897dec").touches_frame);     // movl %edi, -20(%rbp)
  EXPECT_FALSE(decode("897c8500").touches_frame);  // movl %edi, (%rbp,%rax,4)
  // vmovupd (%rsi,%r12,8), %zmm19
  EXPECT_EQ(decode("62a1fd48101ce6").registers, std::bitset<64>().set(6).set(12).set(32 + 19));
}

TEST_F(Arm, SignsOfHowItWasBuilt) {
  EXPECT_TRUE(decode("20cc624e").is_baseline);     // fmla v0.2d, v1.2d, v2.2d
  EXPECT_FALSE(decode("2080e265").is_baseline);    // fmad z0.d, p0/m, z1.d, z2.d
  EXPECT_TRUE(decode("e00f00b9").touches_frame);   // str w0, [sp, #12]
  EXPECT_FALSE(decode("fd7bbfa9").touches_frame);  // stp x29, x30, [sp, #-16]!
  // ldr q19, [x6, w12, sxtw]
  EXPECT_EQ(decode("d3c8ec3c").registers, std::bitset<64>().set(6).set(12).set(32 + 19));
}

TEST_F(X86, RandomBytes) { expect_to_stay_within_random_bytes(); }
TEST_F(Arm, RandomBytes) { expect_to_stay_within_random_bytes(); }

TEST(LibraryFunctions, AreKnownByTheirInnerNamesToo) {
  const auto name = [](const char* symbol) {
    return library_function(symbol).value_or(LibraryFunction{"none"}).name;
  };
  EXPECT_EQ(name("__ieee754_exp_fma"), "exp");
  EXPECT_EQ(name("__powf_finite"), "powf");
  EXPECT_EQ(name("__libc_malloc"), "malloc");
  EXPECT_EQ(name("_ZdlPvm"), "operator delete");
  for (const char* other : {"", "__", "cohort_avx2_exp", "_ZGVdN4v_exp", "exp_of_mine", "memcpy"}) {
    EXPECT_EQ(name(other), "none") << other;
  }
  EXPECT_TRUE(has_vector_version("erff"));
  EXPECT_FALSE(has_vector_version("expl"));
  EXPECT_FALSE(has_vector_version("tan"));
}

}  // namespace
