#include "server/disk_cache.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace dagd {
namespace {

constexpr int kLockTimeoutMilliseconds = 2000;

// Use is recorded in a table of its own, so that marking an entry does not rewrite its value.
constexpr char kSchema[] = R"(
  PRAGMA auto_vacuum = FULL;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA journal_size_limit = 4194304;
  CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, sealed BLOB);
  CREATE TABLE IF NOT EXISTS uses (serial INTEGER PRIMARY KEY, key BLOB UNIQUE);
)";

}  // namespace

class DiskCache::Database {
 public:
  explicit Database(std::string path) : path_(std::move(path)) { Connect(); }
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database() { Disconnect(); }

  bool is_open() const { return status_ == SQLITE_OK; }
  std::string error() const { return sqlite3_errstr(status_); }

  // Runs a statement, which must be a literal, and returns the first column of its first row.
  std::optional<std::string> Run(const char* sql,
                                 std::initializer_list<std::string_view> parameters = {}) {
    sqlite3_stmt*& statement = statements_[sql];
    if (statement == nullptr) Note(sqlite3_prepare_v2(connection_, sql, -1, &statement, nullptr));
    if (statement == nullptr) return std::nullopt;
    const absl::Cleanup reset = [&] { sqlite3_reset(statement); };
    for (int position = 1; const std::string_view bytes : parameters) {
      sqlite3_bind_blob64(statement, position++, bytes.data(), bytes.size(), SQLITE_STATIC);
    }
    if (Note(sqlite3_step(statement)) != SQLITE_ROW) return std::nullopt;
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement, 0));
    return std::string(std::string_view(bytes, sqlite3_column_bytes(statement, 0)));
  }

  uint64_t UsedBytes() {
    return std::stoull(Run("SELECT (page_count - freelist_count) * page_size FROM "
                           "pragma_page_count, pragma_freelist_count, pragma_page_size")
                           .value_or("0"));
  }

  // Replaces a damaged file with an empty one, and follows another connection that has done so.
  void Recover() {
    int moved = 0;
    if (is_open()) sqlite3_file_control(connection_, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    if (!damaged_ && moved == 0) return;
    Disconnect();
    if (moved == 0) {
      for (const char* suffix : {"", "-wal", "-shm"}) unlink((path_ + suffix).c_str());
    }
    Connect();
  }

 private:
  void Connect() {
    mknod(path_.c_str(), S_IFREG | S_IRUSR | S_IWUSR, 0);  // SQLite would let others read it.
    damaged_ = false;
    status_ = sqlite3_open_v2(path_.c_str(), &connection_, SQLITE_OPEN_READWRITE, nullptr);
    if (status_ != SQLITE_OK) return;
    sqlite3_busy_timeout(connection_, kLockTimeoutMilliseconds);
    status_ = Note(sqlite3_exec(connection_, kSchema, nullptr, nullptr, nullptr));
  }

  void Disconnect() {
    for (const auto& [sql, statement] : std::exchange(statements_, {})) sqlite3_finalize(statement);
    sqlite3_close(std::exchange(connection_, nullptr));
  }

  int Note(int status) {
    damaged_ |= status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
    return status;
  }

  const std::string path_;
  sqlite3* connection_ = nullptr;
  std::map<const char*, sqlite3_stmt*> statements_;
  int status_ = SQLITE_OK;
  bool damaged_ = false;
};

absl::StatusOr<std::unique_ptr<DiskCache>> DiskCache::Open(const std::string& folder,
                                                           uint64_t limit_bytes) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return absl::ErrnoToStatus(error.value(), "cannot create " + folder);
  const std::string path = std::filesystem::absolute(folder) / "cache.sqlite";
  auto writer = std::make_unique<Database>(path);
  writer->Recover();
  if (!writer->is_open()) {
    return absl::UnavailableError("cannot open " + path + ": " + writer->error());
  }
  return std::unique_ptr<DiskCache>(
      new DiskCache(std::make_unique<Database>(path), std::move(writer), limit_bytes));
}

DiskCache::DiskCache(std::unique_ptr<Database> reader, std::unique_ptr<Database> writer,
                     uint64_t limit_bytes)
    : limit_bytes_(limit_bytes),
      reader_(std::move(reader)),
      writer_(std::move(writer)),
      thread_([this] { WriteUntilClosed(); }) {}

DiskCache::~DiskCache() { writes_.Close(); }

Blob DiskCache::Find(const Digest& key) {
  std::string value;
  {
    const absl::MutexLock lock(&reader_mutex_);
    reader_->Recover();
    value = reader_->Run("SELECT sealed FROM entries WHERE key = ?", {BytesOf(key)}).value_or("");
  }
  Blob found = Unseal(key, std::move(value));
  if (found != nullptr) writes_.Add({.key = key});
  return found;
}

void DiskCache::Insert(const Digest& key, Blob value) {
  if (value->size() <= limit_bytes_) writes_.Add({key, std::move(value)});
}

void DiskCache::WriteUntilClosed() {
  while (const auto writes = writes_.Take(absl::InfiniteDuration())) {
    writer_->Recover();
    writer_->Run("BEGIN IMMEDIATE");
    for (const auto& [key, value] : *writes) {
      writer_->Run("REPLACE INTO uses (key) VALUES (?)", {BytesOf(key)});
      if (value == nullptr) continue;
      writer_->Run("REPLACE INTO entries VALUES (?, ?)", {BytesOf(key), Seal(key, *value)});
    }
    while (writer_->UsedBytes() > limit_bytes_) {
      const auto oldest = writer_->Run(
          "DELETE FROM uses WHERE serial = (SELECT min(serial) FROM uses) RETURNING key");
      if (!oldest) break;
      writer_->Run("DELETE FROM entries WHERE key = ?", {*oldest});
    }
    writer_->Run("COMMIT");
    writer_->Run("ROLLBACK");  // In case the commit failed.
  }
}

}  // namespace dagd
