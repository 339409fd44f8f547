// The code and the names in a program's or a library's file. For .cpp files only.
#pragma once

#include <cohort/interop/advisor/command/instruction.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

struct LLVMOpaqueMemoryBuffer;

namespace cohort::detail::advisor {

/// Addresses are the file's own, as the linker gave them.
class Binary {
 public:
  /// Throws std::runtime_error unless `path` is an ELF file for x86-64 or aarch64.
  explicit Binary(const std::string& path);

  const std::string& path() const { return path_; }

  /// Nothing if the byte at `offset` in the file is not loaded.
  std::optional<std::uint64_t> address_of(std::uint64_t offset) const;

  /// Null if no instruction can be read there.
  const Instruction* instruction_at(std::uint64_t address);

  /// The symbol of the function that starts at `address`. Empty if it has been stripped.
  std::string_view function_at(std::uint64_t address) const;

  /// The symbol of the function that `call` calls, also through the linker's stub for one in
  /// another file, whose name no stripping removes. Empty if it is not known.
  std::string_view callee_of(const Instruction& call);

 private:
  struct Section {
    std::uint64_t address = 0;
    std::span<const std::uint8_t> bytes;
  };

  void read_sections();
  template <class Entry>
  std::span<const Entry> table(std::string_view section) const;
  std::string_view string_at(std::string_view section, std::size_t offset) const;
  void read_names();
  std::optional<std::uint64_t> pointer_of_stub(std::uint64_t address);

  std::string path_;
  std::unique_ptr<LLVMOpaqueMemoryBuffer, void (*)(LLVMOpaqueMemoryBuffer*)> file_;
  std::span<const std::uint8_t> bytes_;
  Decoder decoder_;
  std::map<std::string, Section, std::less<>> sections_;
  std::unordered_map<std::uint64_t, std::string_view> functions_;
  std::unordered_map<std::uint64_t, std::string_view> imports_;  ///< By their pointer's address.
  std::unordered_map<std::uint64_t, std::optional<Instruction>> instructions_;
};

}  // namespace cohort::detail::advisor
